"""What it costs to read a trace. The traces are Duktape's, whose stacks are deep and varied."""
from functools import partial
from pathlib import Path

from measure import (Figure, Word, heading, interleave, peak_mb, report, run, show, show_all,
                     show_ratio, show_value, wall_ms)
from programs import LUGE, program
from recording import duktape_line

LARGE_EVENTS = 400_000_000
FORMATS = ["perfetto", "pprof", "chrome", "speedscope", "folded", "flamegraph", "xray"]


def record_duktape(path: str, rounds: int) -> int:
    """Returns the number of events."""
    run(LUGE, "record", "-o", path, "--", *duktape_line("luge", rounds))
    return int(report(path)["events"])


def reader() -> None:
    """luge report against llvm-xray account, its memory, and a window of a large trace"""
    rounds = 4
    events = record_duktape("kept.trace", rounds)
    run(*duktape_line("llvm-xray", rounds), BENCH_MODE="xray-basic")
    [log] = Path().glob("xray-log.*")
    log = log.rename("kept.xray")
    llvm_events = log.stat().st_size // 32 - 1
    times = interleave({
        "luge report": partial(wall_ms, LUGE, "report", "kept.trace"),
        "llvm-xray account": partial(wall_ms, "llvm-xray-22", "account", "--deduce-sibling-calls",
                                     "--keep-going", "-m", program("duktape", "llvm-xray"), log)})
    rates = {name: Figure(count, count).times(1e-3) / time
             for (name, time), count in zip(times.items(), (events, llvm_events))}
    heading(f"Read {events:,} events; a second:")
    for name, rate in rates.items():
        show(name, rate, "M")
    show_ratio(rates, "luge report", "llvm-xray account", "at least 20, aim 50")
    events = record_duktape("kept.trace", LARGE_EVENTS * rounds // events + 1)
    show_value(f"memory of luge report, {events:,} events",
               f"{peak_mb(LUGE, 'report', 'kept.trace'):.1f}MB", "at most 100")
    whole = report("kept.trace")
    span_us = (whole["threads"][0]["traced_ns"] + whole["paused_ns"]) // 1000
    window = ["--from", f"{span_us * 90 // 100}us", "--to", f"{span_us * 91 // 100}us"]
    times = interleave({"all of it": partial(wall_ms, LUGE, "report", "kept.trace"),
                        "a window of 1%": partial(wall_ms, LUGE, "report", *window, "kept.trace")})
    show_all(times, "ms")
    show_ratio(times, "a window of 1%", "all of it", "at most 0.1, aim 0.03")


def linearity() -> None:
    """the time of each reading command at ten times the events"""
    small, large = record_duktape("kept1", 1), record_duktape("kept10", 10)
    commands: dict[str, list[Word]] = {
        "report": ["report"], "report --tree": ["report", "--tree"],
        "slowest": ["slowest", "duk__js_execute_bytecode_inner"], "dump": ["dump"],
        "diff": ["diff"], "view": ["view", "-o", "page.html"],
        **{f"export {name}": ["export", "--format", name] for name in FORMATS}}
    print(f"\nTime for {small:,} events and for {large / small:.1f} times as many, one run each")
    for name, words in commands.items():
        less, more = (wall_ms("sh", "-c", 'exec "$@" >/dev/null', "sh", LUGE, *words,
                              *[trace] * (2 if name == "diff" else 1))
                      for trace in ("kept1", "kept10"))
        show_value(name, f"{less:.0f}ms {more:.0f}ms {more / less:.1f}x", "about 10 at most")
