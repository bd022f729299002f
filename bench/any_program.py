"""What it costs to trace a program that clang has not built."""
from pathlib import Path

from measure import heading, show_all, show_ratio
from programs import HERE, LUGE, ROOT, make, program
from recording import COARSE, FAST_EVENTS, TO_RING, event_ns, net_event_costs


def calls_by_gcc() -> Path:
    """gcc ignores the attribute that keeps sleds out of the loop: four more events a run."""
    return make("calls-gcc", "env", "LUGE_CC=gcc", LUGE, "cc", "-O2", "-Wno-attributes", "-pthread",
                HERE / "page_start.S", HERE / "calls.c",
                also_from=(ROOT / "build/runtime/libluge.a", ROOT / "build/cli/assemble/as"))


def any_program() -> None:
    """an event with gcc's sleds against one with clang's"""
    modes = {"ring": TO_RING, "ring at 100us": f"{TO_RING} {COARSE}"}
    programs = {"clang": program("calls", "luge"), "gcc": calls_by_gcc()}
    figures = net_event_costs({
        f"{compiler}, {mode}": event_ns(FAST_EVENTS, built, LUGE_OPTIONS=options)
        for mode, options in modes.items() for compiler, built in programs.items()})
    heading("Cost of an event, by where its sled is from")
    show_all(figures, "ns")
    for mode in modes:
        show_ratio(figures, f"gcc, {mode}", f"clang, {mode}", "the same")


# The section's name, which as a function's would hide the built-in one.
any_program.__name__ = "any"
