"""What it costs to trace a program that clang has not built."""
from functools import partial
from pathlib import Path

from measure import (FOR_SMALL_DIFFERENCES, Word, heading, interleave, report, run, show_all,
                     show_ratio, show_value, wall_ms)
from programs import DUKTAPE, HERE, LUGE, ROOT, make, program
from recording import (COARSE, COARSE_FLAGS, DUKTAPE_ROUNDS, FAST_EVENTS, SLOW_EVENTS, TO_RING,
                       event_ns, net_event_costs)

RECORD: list[Word] = [LUGE, "record", "--ring", "1M"]
PATCHED_BUT_OFF = ["--control", "--skip", "*"]
UFTRACE = ["uftrace", "record", "--no-libcall", "-P", "."]
CALLS_PER_ROUND = {"leaf": 2, "branch": 1, "trunk": 1}


def calls_by_gcc() -> Path:
    """gcc ignores the attribute that keeps sleds out of the loop: four more events a run."""
    return make("calls-gcc", "env", "LUGE_CC=gcc", LUGE, "cc", "-O2", "-Wno-attributes", "-pthread",
                HERE / "page_start.S", HERE / "calls.c",
                also_from=(ROOT / "build/runtime/libluge.a", ROOT / "build/cli/assemble/as"))


def without_sleds(name: str, *sources: str | Path) -> Path:
    return make(f"{name}-plain", "gcc", "-O2", "-Wno-attributes", "-pthread", *sources, "-lm")


def check_every_call_is_traced(*words: Word, **env: str) -> None:
    """A function that was skipped would make the events look cheaper."""
    run(*words, 1, 1, **env)
    calls = {row["name"]: row["calls"] for row in report()["functions"]}
    if not CALLS_PER_ROUND.items() <= calls.items():
        raise SystemExit(f"{words[-1]} has only these calls traced: {calls}")


def share_that_uftrace_traces(plain: Path) -> float:
    run(*UFTRACE, plain, 1, 1)
    traced = run("uftrace", "report").split()
    return (sum(calls for name, calls in CALLS_PER_ROUND.items() if name in traced)
            / sum(CALLS_PER_ROUND.values()))


def events() -> None:
    modes: dict[str, tuple[str, list[Word]]] = {
        "ring": (TO_RING, []), "ring at 100us": (f"{TO_RING} {COARSE}", COARSE_FLAGS)}
    plain = without_sleds("calls", HERE / "page_start.S", HERE / "calls.c")
    check_every_call_is_traced(calls_by_gcc(), LUGE_OPTIONS=TO_RING)
    check_every_call_is_traced(*RECORD, "--", plain)
    cases = {"floor": event_ns(FAST_EVENTS, program("calls", "floor"))}
    for mode, (options, flags) in modes.items():
        cases |= {
            f"clang, {mode}": event_ns(FAST_EVENTS, program("calls", "luge"), LUGE_OPTIONS=options),
            f"gcc, {mode}": event_ns(FAST_EVENTS, calls_by_gcc(), LUGE_OPTIONS=options),
            f"no sleds, {mode}": event_ns(FAST_EVENTS, *RECORD, *flags, "--", plain)}
    cases["no sleds, patched but off"] = event_ns(
        FAST_EVENTS, *RECORD, *PATCHED_BUT_OFF, "--", plain)
    cases["uftrace -P"] = event_ns(SLOW_EVENTS, *UFTRACE, plain)
    figures = net_event_costs(cases, FOR_SMALL_DIFFERENCES)
    share = share_that_uftrace_traces(plain)
    figures["uftrace -P"] = figures["uftrace -P"].times(1 / share)
    heading("Cost of an event, by where its sled is from")
    show_all(figures, "ns")
    for mode in modes:
        show_ratio(figures, f"gcc, {mode}", f"clang, {mode}", "the same")
    show_ratio(figures, "no sleds, ring", "floor", "at most 1.4, aim 1.15")
    show_ratio(figures, "no sleds, ring at 100us", "floor")
    show_ratio(figures, "uftrace -P", "floor")
    show_value("share of the calls that uftrace -P can trace", f"{share:.0%}")


def duktape() -> None:
    line: list[Word] = [
        without_sleds("duktape", f"-I{DUKTAPE}", DUKTAPE / "duktape.c", HERE / "duktape_main.c"),
        HERE / "workload.js", DUKTAPE_ROUNDS]
    figures = interleave({
        "untraced": partial(wall_ms, *line),
        "patched but off": partial(wall_ms, *RECORD, *PATCHED_BUT_OFF, "--", *line),
        "ring": partial(wall_ms, *RECORD, "--", *line),
        "ring at 100us": partial(wall_ms, *RECORD, *COARSE_FLAGS, "--", *line)})
    heading("Duktape by gcc with no sleds, preparation included")
    show_all(figures, "ms")
    for name in list(figures)[1:]:
        show_ratio(figures, name, "untraced")


def preparation() -> None:
    library = run("gcc", "-print-file-name=libcrypto.so.3").strip()
    figures = interleave({
        "luge record": partial(wall_ms, *RECORD, "--module", "libcrypto", "--", "/usr/bin/openssl",
                               "version"),
        "objdump -d": partial(wall_ms, "sh", "-c", 'objdump -d "$0" >/dev/null', library)})
    count = len(run(LUGE, "list", library).splitlines()) - 1
    heading(f"Preparing the {count:,} functions of libcrypto")
    show_all(figures, "ms")
    show_ratio(figures, "luge record", "objdump -d", "at most 1")


def any_program() -> None:
    """gcc's sleds, and no sleds at all, against clang's, the floor and uftrace -P"""
    events()
    duktape()
    preparation()


# The section's name, which as a function's would hide the built-in one.
any_program.__name__ = "any"
