"""The CPU time of a whole run under the README's setting for production."""
from functools import partial

from measure import (FOR_SMALL_DIFFERENCES, Figure, Word, cpu_ms, heading, interleave, report,
                     run, show, show_all, show_ratio, show_value)
from programs import program

WORK_MS = 4000
SQLITE = ["--memdb", "--size", "100"]


def setting(trigger: str) -> str:
    return f"output=luge.trace ring=8M when='{trigger}>5s' budget=5% control"


def compare(*words: Word) -> dict[str, Figure]:
    return interleave({"untraced": partial(cpu_ms, program("server", "none"), *words),
                       "traced": partial(cpu_ms, program("server", "luge"), *words,
                                         LUGE_OPTIONS=setting("serve_request"))})


def calls_that_take(ms: int) -> int:
    sample = 20_000_000
    return int(sample * ms / min(cpu_ms(program("server", "none"), "phases", 1, sample)
                                 for _ in range(3)))


def show_connections(count: int, calls: int, goal: str = "") -> None:
    """The floor is what a child pays for having any thread, which `budget` and `control` need."""
    words: list[Word] = [count, count * calls]
    figures = interleave({
        "untraced": partial(cpu_ms, program("server", "none"), "connections", *words),
        "one idle thread": partial(cpu_ms, program("server", "none"), "threaded_connections",
                                   *words),
        "traced": partial(cpu_ms, program("server", "luge"), "connections", *words,
                          LUGE_OPTIONS=setting("serve_request"))})
    heading(f"A fork for each of {count:,} connections of {calls:,} calls")
    show_all({name: figure.times(1000 / count) for name, figure in figures.items()}, "us")
    show_ratio(figures, "one idle thread", "untraced")
    show_ratio(figures, "traced", "untraced", goal)


def servers() -> None:
    """threads, workers, phases and forks under ring, when, budget=5% and control"""
    calls = calls_that_take(WORK_MS)
    heading(f"CPU time for {WORK_MS // 1000} s of work, against untraced")
    for count, shape in (200, "threads"), (64, "workers"), (64, "phases"):
        figures = compare(shape, count, calls)
        show(f"{count} {shape}", figures["traced"] / figures["untraced"], "x", "at most 1.10")
    heading("The same for 200 that are mostly idle, for 4 s")
    for shape in "threads", "workers":
        figures = compare(f"idle_{shape}", 200, 200 * 200 * 8000)
        show(shape, figures["traced"] / figures["untraced"], "x")
    show_connections(5000, 20_000, "at most 1.5, aim 1.15")
    show_connections(500, 200_000)


def sqlite() -> None:
    """the same for SQLite's speedtest1"""
    traced = partial(cpu_ms, program("sqlite", "luge"), *SQLITE,
                     LUGE_OPTIONS=setting("sqlite3_exec"))
    figures = interleave({"untraced": partial(cpu_ms, program("sqlite", "none"), *SQLITE),
                          "traced": traced}, FOR_SMALL_DIFFERENCES)
    heading("CPU time of SQLite's speedtest1")
    show_all(figures, "ms")
    show_ratio(figures, "traced", "untraced", "at most 1.10")
    # With no ring, the trace has every function that ran: none is throttled before its first call.
    run(program("sqlite", "luge"), *SQLITE, LUGE_OPTIONS="output=luge.trace budget=5%")
    rows = report()["functions"]
    ran, whole = len(rows), sum(not row["throttled"] for row in rows)
    show_value("functions that ran, with exact counts", f"{whole} of {ran}, {whole / ran:.0%}")
