"""What it costs to know why a call was slow."""
from collections.abc import Callable
from functools import partial

from measure import FOR_SMALL_DIFFERENCES, Figure, heading, interleave, run, show, wall_ms
from programs import program
from recording import COARSE, FAST_EVENTS, TO_FILE, TO_RING, duktape_line, event_ns

MODES = {"ring": TO_RING, "ring at 100us": f"{TO_RING} {COARSE}", "file": TO_FILE,
         "profile": f"{TO_FILE} profile"}
Case = Callable[[str], Callable[[], float]]


def each_ns(what: str, count: int) -> Case:
    return lambda options: lambda: int(
        run(program("causes", "luge"), what, count, LUGE_OPTIONS=options)) / count


def with_and_without(case: Case, with_it: str, without: str) -> tuple[Figure, Figure]:
    figures = interleave({"with": case(with_it), "without": case(without)}, FOR_SMALL_DIFFERENCES)
    return figures["with"], figures["without"]


def waits() -> None:
    """waits against waits=0: on the loop of events, on Duktape, and for a call that sleeps"""
    cases: dict[str, Case] = {
        "the loop of events": lambda options: event_ns(FAST_EVENTS, program("calls", "luge"),
                                                       LUGE_OPTIONS=options),
        "Duktape": lambda options: partial(wall_ms, *duktape_line("luge", 15),
                                           LUGE_OPTIONS=options),
        "an epoll loop": each_ns("turn", 100_000)}
    heading("Time with waits, against waits=0")
    for name, case in cases.items():
        for mode, options in MODES.items():
            on, off = with_and_without(case, options, f"{options} waits=0")
            show(f"{name}, {mode}", on / off, "x", "at most 1.02")
    heading("CPU time that waits adds to a call that sleeps")
    for mode, options in MODES.items():
        on, off = with_and_without(each_ns("nap", 1000), options, f"{options} waits=0")
        show(mode, on - off, "ns", "at most 3000")


def values() -> None:
    """a call of the C library's, an uncontended lock, and captured values"""
    heading("CPU time that an option adds, with a ring")
    for label, case, option in (
            ("libc, to a call of poll", each_ns("ask", 200_000), "libc"),
            ("libc, to an uncontended lock and unlock", each_ns("lock", 2_000_000), "libc"),
            ("capture of a number", each_ns("pass", 1_000_000), "capture=look_up:arg1"),
            ("capture of a string", each_ns("pass", 50_000), "capture=look_up:arg1/s")):
        on, off = with_and_without(case, f"{TO_RING} {option}", TO_RING)
        show(label, on - off, "ns")
