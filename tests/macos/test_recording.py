"""Mach-O programs write traces, and the Linux command finds exactly their calls in them."""
import os
import signal

import pytest
from e2e.safety.verdict import assert_complete, printed
from harness import Trace, luge

every_way_in = pytest.mark.parametrize("runtime", ["static", "shared", None],
                                       ids=["static", "shared", "inserted"])
WAYS_TO_STORE = {
    "file": {},
    "mach clock": {"LUGE_CLOCK": "monotonic"},
    "ring": {"options": "ring=64M"},
    "profile": {"options": "profile"},
    "coarse": {"options": "resolution=1ms"},
    "coarse profile": {"options": "resolution=1ms profile"},
}
every_way_to_store = pytest.mark.parametrize("way", WAYS_TO_STORE.values(), ids=WAYS_TO_STORE)


def plugin(mac):
    return mac.build("plugin.c", "-dynamiclib", runtime=None, name="plugin.dylib")


def insertion(mac, runtime):
    return {"DYLD_INSERT_LIBRARIES": None if runtime else mac.dylib}


@every_way_in
@pytest.mark.parametrize("refuses", ["copy", "remap"], ids=["remapped", "in place"])
def test_counts_are_exact(mac, runtime, refuses):
    program = mac.build("calls.c", runtime=runtime)
    trace = mac.trace(program, "plain", refuses=refuses, **insertion(mac, runtime))
    assert_complete(trace)
    assert trace.stderr == ""
    assert trace.row("fib")["module"] == "calls"


def test_counts_are_exact_with_clang_19_and_dead_stripping(mac):
    program = mac.build("calls.c", "-Wl,-dead_strip", clang=19)
    assert_complete(mac.trace(program, "plain"))


@pytest.mark.parametrize("refuses", ["copy", "remap"], ids=["remapped", "in place"])
def test_counts_are_exact_with_apples_linker(mac, refuses):
    program = mac.build("calls.c", "-Wl,-dead_strip", linker="ld64")
    assert_complete(mac.trace(program, "threads", refuses=refuses))


def test_runtime_that_is_off_leaves_nothing(mac):
    assert mac.run(mac.build("calls.c"), "plain", refuses="seal").stderr == ""
    assert os.listdir() == []


@every_way_to_store
def test_threads_are_exact_to_their_last_destructor_and_allocate_nothing(mac, way):
    trace = mac.trace(mac.build("calls.c"), "threads", refuses="copy tlv", **way)
    assert_complete(trace)
    threads = trace.report["threads"]
    assert len({thread["tid"] for thread in threads}) == len(threads)
    assert "options" in way or [thread["name"] for thread in threads].count("worker") == 43


@pytest.mark.parametrize("scenario", ["signals", "forks"])
def test_handlers_and_children_are_exact(mac, scenario):
    assert_complete(mac.trace(mac.build("calls.c"), scenario))


def test_trace_survives_sigkill(mac):
    assert_complete(mac.trace(mac.build("calls.c"), "killed", status=-signal.SIGKILL))


@pytest.mark.parametrize("clock", ["counter", "monotonic"])
def test_times_are_in_nanoseconds_whatever_the_timebase(mac, clock):
    trace = mac.trace(mac.build("calls.c"), "naps", LUGE_CLOCK=clock)
    [[inside, outside]] = printed(trace.stdout, "slept")
    # The sleep's own length shows that the program has not misread the timebase in the same way.
    assert 0.999 * max(inside, 200e6) <= trace.row("nap")["total_ns"] <= 1.001 * outside


def test_header_holds_the_command_line(mac):
    trace = mac.trace(mac.build("calls.c"), "naps", options="only=nap")
    assert "calls naps" in luge("dump", trace.path).stdout


@every_way_in
def test_library_is_traced_from_its_constructor_each_time_it_is_loaded(mac, runtime):
    trace = mac.trace(mac.build("calls.c", runtime=runtime), "reloads", PLUGIN=plugin(mac),
                      **insertion(mac, runtime))
    assert_complete(trace)
    assert trace.row("in_plugin")["module"] == "plugin.dylib"


def test_library_that_loads_during_a_fork_does_not_deadlock_it(mac):
    done = mac.run(mac.build("api.c"), "forks_while_loading", PLUGIN=plugin(mac))
    assert_complete(Trace(done=done))


def test_second_copy_defers_to_the_program_and_starts_it_before_the_libraries(mac):
    program = mac.build("calls.c", plugin(mac))
    trace = mac.trace(program, "plain", DYLD_INSERT_LIBRARIES=mac.dylib)
    assert_complete(trace)
    assert (trace.calls("plugin_begins"), trace.stderr) == (1, "")


@pytest.mark.parametrize("runtime", ["static", None], ids=["static", "inserted"])
def test_rust_threads_are_exact(mac, runtime):
    trace = mac.trace(mac.build_rust("threads.rs", runtime), **insertion(mac, runtime))
    assert trace.stdout == "1830\n"
    counts = trace.counts()
    assert [counts[f"threads::{name}"] for name in ("main", "fib", "at_thread_end")] == [1, 5919, 3]
    assert [calls for name, calls in counts.items() if name.startswith("threads::total")] == [1]
    assert not any(row["unfinished"] for row in trace.report["functions"])
    assert {f"worker {i}" for i in range(3)} <= {row["name"] for row in trace.report["threads"]}


def test_rust_names_select_functions(mac):
    trace = mac.trace(mac.build_rust("threads.rs", "static"), options="only=threads::fib")
    assert trace.counts() == {"threads::fib": 5919}


def test_keys_in_a_row_are_found_among_gaps(mac):
    assert_complete(Trace(done=mac.run(mac.build("api.c"), "fragments_keys")))


def test_slots_that_are_elsewhere_leave_the_program_untraced(mac):
    trace = mac.trace(mac.build("calls.c"), "plain", refuses="slots")
    assert "no place where luge can keep its state; the program runs untraced" in trace.stderr
    assert os.listdir() == []


def test_allocations_are_said_to_be_missing(mac):
    trace = mac.trace(mac.build("calls.c"), "plain", options="alloc")
    assert_complete(trace)
    assert "allocations are not recorded" in trace.stderr


@pytest.mark.parametrize("option", ["control", "budget=50%"])
def test_own_thread_does_not_keep_the_process_alive(mac, option):
    assert_complete(mac.trace(mac.build("calls.c"), "leaves_early", options=option))


def test_the_budget_throttles(mac):
    trace = mac.trace(mac.build("calls.c"), "until_throttled", options="budget=5%")
    assert trace.row("leaf")["throttled"]
