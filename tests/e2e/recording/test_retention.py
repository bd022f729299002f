"""What a flight recorder keeps once its file is full, and that it goes on recording."""
import json
import re
from pathlib import Path

import pytest
from harness import Trace, build, build_text, command_line, luge, record, run
from layout import header_field
from small_disk import on_small_disk


@pytest.fixture
def program():
    return build("recording/retention.c")


def marked(kind):
    """The numbers in the marks of that kind that the trace still holds."""
    return sorted(map(int, re.findall(rf'"{kind} (\d+)"', luge("dump").stdout)))


def with_history():
    """The requests that `slowest` can explain, the slowest first."""
    calls = json.loads(luge("slowest", "--json", "-n", 0, "serve").stdout)["calls"]
    return [int(call["marks"][0]["text"].split()[1]) for call in calls
            if call["marks"] and not call["unfinished"]]


def recorded(*words, max_kib, ring="64K", when=None):
    trace = record(*words, options=["--ring", ring, "--max-size", f"{max_kib}K",
                                    *(["--when", f"serve>{when}"] if when else [])])
    assert trace.path.stat().st_size <= max_kib << 10
    assert trace.report["lost"] == 0
    return trace


def assert_only_the_latest(numbers, last, at_least):
    assert numbers == list(range(numbers[0], last + 1))
    assert numbers[0] > 0 and len(numbers) >= at_least


def test_children_that_have_ended_give_way_to_slow_calls(program):
    recorded(program, "children_between_slow_calls", max_kib=16 << 10, ring="1M", when="50ms")
    assert sorted(with_history()) == [0, 1, 2, 3]
    assert_only_the_latest(marked("child"), 19, at_least=8)


def test_a_crash_outlasts_the_children_that_ended_well(program):
    trace = recorded(program, "crash_and_then_children", 300, max_kib=1024)
    assert marked("crash") == [0] and trace.unfinished("crash") == 1
    assert_only_the_latest(marked("child"), 299, at_least=40)


@pytest.mark.native("under qemu the children take too long")
def test_processes_that_have_ended_are_bounded_far_below_max_size(program):
    record(program, "crash_and_then_children", 3000, options=["--ring", "64K"])
    assert marked("crash") == [0]
    assert_only_the_latest(marked("child"), 2999, at_least=1024)
    assert len(marked("child")) <= 1024 + 128


def test_a_crash_loop_keeps_its_latest_crashes_and_leaves_the_slow_call(program):
    recorded(program, "crash_loop", max_kib=1024, when="50ms")
    assert_only_the_latest(marked("crash"), 199, at_least=20)
    assert with_history() == [0]


def test_a_quiet_process_that_dies_last_is_the_latest_crash(program):
    recorded(program, "quiet_process_crashes_last", max_kib=256)
    assert_only_the_latest(marked("crash"), 100, at_least=2)


def test_a_child_that_may_not_write_costs_the_others_nothing(program):
    record(program, "child_that_may_not_write", options=["--ring", "64K", "--when", "serve>50ms"])
    assert sorted(with_history()) == list(range(8))


@pytest.mark.native("under qemu the children take too long")
def test_children_that_are_killed_as_they_begin_leave_no_room_behind(program):
    recorded(program, "children_killed_as_they_begin", max_kib=128, when="50ms")
    assert (with_history(), marked("crash")) == ([0], [0])


def test_the_rings_of_a_spike_of_threads_do_not_keep_the_file(program):
    record(program, "spike_of_threads",
           options=["--ring", "64K", "--max-size", "512K", "--when", "serve>50ms"])
    assert (with_history(), marked("crash")) == ([0], [0])


def test_a_crash_after_a_failed_exec_is_a_crash(program):
    recorded(program, "crash_after_a_failed_exec", max_kib=1024)
    assert marked("crash") == [0]


def test_the_worst_and_the_latest_slow_call_outlast_their_processes(program):
    recorded(program, "slow_children", max_kib=1024, when="1ms")
    assert with_history()[0] == 20 and 149 in with_history()
    assert header_field("slow_calls") == 150


def test_the_ring_of_a_process_that_lives_is_never_taken(program):
    recorded(program, "sleeper_among_children", max_kib=1024)
    assert marked("sleeper") == [0, 1]


def test_names_outlast_the_process_that_wrote_them(program):
    run(program, "daemon", env={"LUGE_OPTIONS": "output=luge.trace ring=64K max_size=1M"})
    assert_only_the_latest(marked("child"), 299, at_least=40)
    assert set(Trace().counts()) == {"leaf"}


def test_names_that_take_several_segments_come_and_go_with_their_process():
    functions = "".join(f"void function_with_a_long_name_{i}(void) {{}}\n" for i in range(600))
    program = build_text(f'#include "recording/retention.c"\n{functions}')
    trace = recorded(program, "children_that_exec", max_kib=1024)
    assert_only_the_latest(marked("child"), 59, at_least=8)
    assert trace.counts() == {"leaf": len(marked("child"))}


@pytest.mark.parametrize("max_kib", [128, 256, 1024])
def test_a_full_file_holds_the_worst_and_the_latest_and_counts_the_rest(program, max_kib):
    recorded(program, "slow_calls", 60, 7, max_kib=max_kib, when="5ms")
    assert with_history()[0] == 7 and 59 in with_history()
    assert header_field("slow_calls") == 60
    assert header_field("slow_skipped") == 60 - len(with_history())


def test_old_switches_give_way(program):
    recorded(program, "switches_for_ever", max_kib=256, when="50ms")
    assert with_history() == [0]


def on_a_disk_that_fills(program, scenario, options):
    return Trace(done=on_small_disk("8m", "env", f"LUGE_OPTIONS=output=disk/luge.trace {options}",
                                    *command_line(program, scenario, "disk/filler")))


def test_slow_calls_are_kept_again_once_the_disk_has_room(program):
    trace = on_a_disk_that_fills(program, "disk_full_once", "ring=64K when=serve>50ms")
    assert sorted(with_history()) == [0, 1, 5, 6, 7]
    assert (header_field("slow_calls"), header_field("slow_skipped")) == (8, 3)
    assert trace.stderr.count("disk is full") == 1


def test_events_are_stored_again_once_the_disk_has_room(program):
    trace = on_a_disk_that_fills(program, "disk_full_once", "")
    assert {0, 1, 5, 6, 7} <= set(marked("request")) and 4 not in marked("request")
    assert trace.report["events"] + trace.report["lost"] == 2 * 8 * (2 + 20000)
    assert "damaged" not in luge("report").stderr
    assert Path("luge.trace").stat().st_size < 4 << 20


@pytest.mark.parametrize("options", ["", "ring=64K"], ids=["file", "ring"])
def test_a_process_that_began_on_a_full_disk_joins_later(program, options):
    trace = on_a_disk_that_fills(program, "child_outlasts_a_full_disk", options)
    assert trace.counts() == {"leaf": 1, "serve": 1, "wait_for_disk": 1}
    assert trace.report["lost"] == 2
