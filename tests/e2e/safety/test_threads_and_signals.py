"""Traced code may run at any moment of a thread's lifecycle, and in any signal handler."""
from pathlib import Path

import pytest
from harness import CPU, EMULATOR, Trace, build_library, record, run

from .verdict import (MANY, SOURCES, WAYS_TO_STORE, X86_64, every_way_to_store,
                      linked_and_preloaded, printed, program, record_complete)

# What docs/safety.md promises to get by with.
STACK_LEFT = {"x86_64": 1024, "arm64": 4096}[CPU]


@every_way_to_store
@pytest.mark.parametrize("scenario", [
    "storm", "storm_on_alternate_stack", "handlers_outlast_a_buffer", "handlers_jump_out",
    "nested_in_threads"])
def test_signal_handlers_lose_nothing(scenario, way):
    record_complete(program("signals.c"), scenario, **way)


# Not with the monotonic clock: the kernel's code for it starts again if it takes a whole tick.
@X86_64
@pytest.mark.parametrize("way", [way for way in WAYS_TO_STORE if way != "monotonic"])
@pytest.mark.parametrize("scenario", ["at_every_instruction",
                                      "at_every_instruction_of_the_slow_path"])
def test_signal_after_every_instruction_loses_nothing(scenario, way):
    record_complete(program("signals.c"), scenario, timeout=40, **WAYS_TO_STORE[way])


@pytest.mark.parametrize("scenario", [
    "while_threads_start_and_end", pytest.param("long_handler_at_each_instruction", marks=X86_64),
    pytest.param("jump_at_each_instruction", marks=X86_64),
    pytest.param("fork_at_each_instruction", marks=X86_64)])
def test_signal_at_the_worst_moment_loses_nothing(scenario):
    record_complete(program("signals.c"), scenario)


@X86_64
@pytest.mark.parametrize("first", ["", "max_size=64K"], ids=["storing", "losing"])
def test_trampoline_that_outlasts_its_recording_harms_nothing(first):
    run(program("signals.c"), "restart_at_each_instruction", first)
    traces = [Trace(path) for path in Path().glob("after*")]
    assert len(traces) > 20
    for trace in traces:
        assert (trace.calls("in_handler"), trace.unfinished("in_handler")) == (100, 0)


@pytest.mark.parametrize("options", ["", "--control", "--budget 5% --only work",
                                     "--ring 64M --when work>1s"])
def test_signal_mask_is_kept_and_no_signal_is_stolen(options):
    record_complete(program("signals.c"), "mask_is_kept", options=options.split())


@every_way_to_store
@pytest.mark.parametrize("scenario", ["many_at_once", "cancellation_pending", "key_destructors",
                                      "smallest_stack", f"nearly_full_stack {STACK_LEFT}"])
def test_thread_loses_nothing(scenario, way):
    record_complete(program("threads.c"), *scenario.split(), **way)


# An arm64 sled cannot be unwound at every instruction: see docs/safety.md.
@X86_64
def test_asynchronous_cancellation_leaves_the_runtime_working():
    record_complete(program("threads.c"), "cancelled_anywhere")


def test_short_threads_cost_flat_memory_and_little_file():
    # qemu keeps memory for each thread that ever ran.
    count = 2000 if EMULATOR else 20000
    trace = record_complete(program("threads.c"), "churn", count)
    [[kib, mappings]] = printed(trace.stdout, "growth")
    assert EMULATOR or kib < 8192
    assert mappings < 200
    assert trace.path.stat().st_size < 5000 * count
    assert len(trace.report["threads"]) == count


def test_names_set_late_appear():
    trace = record_complete(program("threads.c"), "late_names")
    assert {thread["name"] for thread in trace.report["threads"]} == {
        "named-last", "named-asleep", "named-main"}


@linked_and_preloaded
def test_constructors_destructors_and_exit_handlers_are_traced(linked):
    library = build_library(SOURCES / "lifetime.cpp", "-DLIBRARY", runtime=linked)
    trace = record_complete(program("lifetime.cpp", "-Wl,--no-as-needed", library, runtime=linked))
    assert {name: trace.calls(f"library_in_{name}") for name in [
        "constructor", "destructor", "exit_handler", "thread_destructor"]} == {
        "constructor": 11, "destructor": MANY + 1, "exit_handler": 1, "thread_destructor": 2}


@linked_and_preloaded
@pytest.mark.parametrize("flags", [[], ["-DMANY_KEYS"]], ids=["few keys", "many keys"])
def test_programs_own_malloc_is_traced_and_never_reentered(flags, linked):
    record_complete(program("own_malloc.c", "-fno-builtin", *flags, runtime=linked), "allocations")


def test_fork_takes_the_runtimes_lock_ahead_of_the_allocators():
    binary = program("own_malloc.c", "-fno-builtin", "-DWITH_DEMANGLER", "-Wl,--no-as-needed",
                     "-lstdc++")
    assert record(binary, "fork_while_names_are_matched", timeout=60).calls("mangled(long)") == 1


@pytest.mark.parametrize("scenario", ["long_jumps", "exceptions", "coroutines"])
def test_frames_left_without_an_exit_are_counted(scenario):
    record_complete(program("flow.cpp"), scenario)
