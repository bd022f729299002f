"""What tracing costs the program."""
import os
import shutil
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from measure import (FOR_SMALL_DIFFERENCES, Figure, Word, clear_outputs, cpu_ms, heading,
                     interleave, report, run, show, show_all, show_ratio, show_value, wall_ms)
from pauses import refill_pauses_us
from programs import HERE, LUGE, SLEDS, calls_for_uftrace, make, program

EVENTS_PER_ROUND = 8
FAST_EVENTS = 20_000_000
SLOW_EVENTS = 2_000_000
TO_FILE = "output=luge.trace"
TO_RING = "output=luge.trace ring=1M"
COARSE = "resolution=100us"
COARSE_FLAGS: list[Word] = ["--resolution", "100us"]
DUKTAPE_ROUNDS = 50
JSON_ROUNDS = 150


def event_ns(events: int, *words: Word, threads: int = 1, **env: str) -> Callable[[], float]:
    return lambda: int(run(*words, events // EVENTS_PER_ROUND, threads, **env)) / events


def with_cold_pages(case: Callable[[], float]) -> Callable[[], float]:
    """A virtual machine hands free pages back to its host within seconds, and the file's cache then
    has to fault each of them in again."""
    def after_rest() -> float:
        os.sync()
        time.sleep(4)
        return case()

    return after_rest


def net_event_costs(cases: dict[str, Callable[[], float]], times: int = 1) -> dict[str, Figure]:
    """The time of the loop by itself is taken off."""
    figures = interleave({"": event_ns(FAST_EVENTS, program("calls", "none")), **cases}, times)
    loop = figures.pop("")
    return {name: figure - loop for name, figure in figures.items()}


def luge_cases() -> dict[str, Callable[[], float]]:
    ours = partial(event_ns, FAST_EVENTS, program("calls", "luge"))
    return {"floor": event_ns(FAST_EVENTS, program("calls", "floor")),
            "ring": ours(LUGE_OPTIONS=TO_RING),
            "ring at 100us": ours(LUGE_OPTIONS=f"{TO_RING} {COARSE}"),
            "file": ours(LUGE_OPTIONS=TO_FILE),
            "file at 100us": ours(LUGE_OPTIONS=f"{TO_FILE} {COARSE}"),
            "profile": ours(LUGE_OPTIONS=f"{TO_FILE} profile"),
            "profile at 100us": ours(LUGE_OPTIONS=f"{TO_FILE} profile {COARSE}")}


def show_event_costs(cases: dict[str, Callable[[], float]]) -> dict[str, Figure]:
    figures = net_event_costs(cases)
    heading("Cost of an event on a call-dense loop")
    show_all(figures, "ns")
    goals = {"ring": "at most 1.15, aim 1.03", "ring at 100us": "at most 0.35, aim 0.2",
             "file": "at most 1.5, aim 1.2", "file at 100us": "at most 0.6, aim 0.35",
             "file, cold pages": "at most 1.5, aim 1.2"}
    for name in list(figures)[1:]:
        show_ratio(figures, name, "floor", goals.get(name, ""))
    return figures


def quick() -> None:
    """luge's events against the floor and nothing else; not part of a whole run"""
    show_event_costs(luge_cases())


def events() -> None:
    """an event under luge, the floor, LLVM XRay and uftrace"""
    llvm = partial(event_ns, SLOW_EVENTS, program("calls", "llvm-xray"))
    figures = show_event_costs({
        **luge_cases(),
        "file, cold pages": with_cold_pages(luge_cases()["file"]),
        "floor, 2 threads": event_ns(FAST_EVENTS, program("calls", "floor"), threads=2),
        "ring, 2 threads": event_ns(FAST_EVENTS, program("calls", "luge"), threads=2,
                                    LUGE_OPTIONS=TO_RING),
        "LLVM basic": llvm(BENCH_MODE="xray-basic"),
        "LLVM flight recorder": llvm(BENCH_MODE="xray-fdr"),
        "uftrace": event_ns(SLOW_EVENTS, "uftrace", "record", "--no-libcall", calls_for_uftrace())})
    show_ratio(figures, "ring, 2 threads", "ring", "at most 1.15")


def pauses() -> None:
    """how long a refill holds a thread up"""
    event_ns(4 * FAST_EVENTS, program("calls", "luge"), LUGE_OPTIONS=TO_FILE)()
    assert report()["events"] == 4 * FAST_EVENTS
    found = refill_pauses_us(Path("luge.trace"))
    print(f"\nPauses at the {len(found)} refills of one thread")
    show_value("median", f"{found[len(found) // 2]:.1f}us")
    show_value("99th percentile", f"{found[len(found) * 99 // 100]:.1f}us", "aim under 200")
    show_value("longest", f"{found[-1]:.1f}us")


def xray() -> None:
    """LLVM's modes and an empty handler, on our runtime and on LLVM's"""
    modes = ["xray-basic", "xray-fdr", "xray-profiling", "handler", "calling-handler"]
    figures = net_event_costs({
        f"{who} {mode}": event_ns(FAST_EVENTS if "handler" in mode else SLOW_EVENTS,
                                  program("calls", f"{who.lower()}-xray"), BENCH_MODE=mode)
        for mode in modes for who in ("luge", "LLVM")})
    heading("Cost of an event through LLVM's API")
    show_all(figures, "ns")
    for mode in modes:
        goal = {"handler": "at most 1.5", "calling-handler": "at most 3, aim 1.2"}.get(
            mode, "at most 0.5")
        show_ratio(figures, f"luge {mode}", f"LLVM {mode}", goal)


def duktape_line(runtime: str, rounds: int = DUKTAPE_ROUNDS) -> list[Word]:
    return [program("duktape", runtime), HERE / "workload.js", rounds]


def duktape() -> None:
    """every call of Duktape: in each mode, in bytes, and against LLVM's flight recorder"""
    modes = {"ring": (TO_RING, ""),
             "ring at 100us": (f"{TO_RING} {COARSE}", "at most 1.75, aim 1.3"),
             "file": (TO_FILE, ""),
             "file at 100us": (f"{TO_FILE} {COARSE}", ""),
             "profile": (f"{TO_FILE} profile", "at most 4.5, aim 3.5"),
             "profile at 100us": (f"{TO_FILE} profile {COARSE}", "at most 2.75, aim 1.6")}
    figures = interleave({
        "sleds off": partial(wall_ms, *duktape_line("none")),
        "floor": partial(wall_ms, *duktape_line("floor")),
        **{name: partial(wall_ms, *duktape_line("luge"), LUGE_OPTIONS=options)
           for name, (options, _) in modes.items()},
        "LLVM flight recorder": partial(wall_ms, *duktape_line("llvm-xray"),
                                        BENCH_MODE="xray-fdr")})
    heading("Duktape, every call")
    show_all(figures, "ms")
    show_ratio(figures, "floor", "sleds off")
    for name, (_, goal) in modes.items():
        show_ratio(figures, name, "sleds off", goal)
    show_ratio(figures, "floor", "LLVM flight recorder")
    show_ratio(figures, "file", "LLVM flight recorder", "at most 0.333, aim 0.25")
    for name, goal in ("file", "at most 2, aim 1"), ("file at 100us", "at most 0.5, aim 0.1"):
        clear_outputs()
        run(*duktape_line("luge"), LUGE_OPTIONS=modes[name][0])
        size, count = Path("luge.trace").stat().st_size, report()["events"]
        show_value(f"bytes for each of {count:,} events, {name}", f"{size / count:.2f}", goal)


def show_budget(title: str, untraced: list[Word], linked: list[Word], goal: str,
                goal_for_counts: str) -> None:
    budgeted: list[Word] = [LUGE, "record", "--budget", "5%", "--", *linked]
    figures = interleave({"untraced": partial(wall_ms, *untraced),
                          "switched off": partial(wall_ms, *linked),
                          "--budget 5%": partial(wall_ms, *budgeted)}, FOR_SMALL_DIFFERENCES)
    heading(title)
    show_all(figures, "ms")
    show_ratio(figures, "switched off", "untraced", "at most 1.01")
    show_ratio(figures, "--budget 5%", "untraced", goal)
    run(LUGE, "record", "--profile", "-o", "all.trace", "--", *linked)
    ran = len(report("all.trace")["functions"])

    def throttled_percent() -> float:
        run(*budgeted)
        return 100 * len([row for row in report()["functions"] if row["throttled"]]) / ran

    [throttled] = interleave({"": throttled_percent}).values()
    show(f"of the {ran} functions that ran, with exact counts", Figure(100, 100) - throttled, "%",
         goal_for_counts)


def budget() -> None:
    """Duktape switched off and under --budget 5%"""
    show_budget("Duktape", duktape_line("none"), duktape_line("luge"), "at most 1.10, aim 1.03",
                "at least 70%, aim 85%")


def json() -> None:
    """the same for a C++ workload"""
    show_budget("nlohmann-json", [program("json", "none"), JSON_ROUNDS],
                [program("json", "luge"), JSON_ROUNDS], "at most 1.10", "")


def patch() -> None:
    """patching and unpatching 100,000 functions"""
    def timed(*words: Word) -> float:
        return int(run(*words)) / 1e6

    ours, theirs = program("patch", "luge"), program("patch", "llvm-xray")
    figures = interleave({"luge": partial(timed, ours), "LLVM": partial(timed, theirs),
                          "luge again": partial(timed, ours, "again"),
                          "LLVM again": partial(timed, theirs, "again"),
                          "luge, whole process": partial(wall_ms, ours),
                          "LLVM, whole process": partial(wall_ms, theirs)})
    heading("Patch and unpatch 100,000 functions")
    show_all(figures, "ms")
    show_ratio(figures, "luge", "LLVM", "at most 1.0, aim 0.5")
    show_ratio(figures, "luge again", "LLVM again")
    # Both read the sled map before the timed part: LLVM before main, luge at the first call.
    show_ratio(figures, "luge, whole process", "LLVM, whole process")


def startup() -> None:
    """recording a program that returns at once"""
    figures = interleave({
        "untraced": partial(wall_ms, program("calls", "none"), 1, 1),
        "luge": partial(wall_ms, LUGE, "record", "--", program("calls", "luge"), 1, 1),
        "uftrace": partial(wall_ms, "uftrace", "record", calls_for_uftrace(), 1, 1)})
    heading("Record a program that returns at once")
    show_all(figures, "ms")
    show_ratio(figures, "luge", "uftrace", "at most 0.5, aim 0.1")


def libraries() -> None:
    """loading many libraries, one by one"""
    few, many = 200, 2000
    library = make("library.so", "clang-22", "-O2", *SLEDS, "-shared", "-fPIC",
                   "-fno-xray-link-deps", HERE / "libraries.c")
    for number in range(many):
        shutil.copy(library, f"kept-{number}.so")
    host = program("libraries", "luge")
    figures = interleave({
        f"{count}, {name}": partial(cpu_ms, host, count, LUGE_OPTIONS=options)
        for count in (few, many) for name, options in (("untraced", ""), ("traced", TO_FILE))})
    heading("CPU time of loading libraries")
    show_all(figures, "ms")
    for count in (few, many):
        show_ratio(figures, f"{count}, traced", f"{count}, untraced")
