"""`budget`. Each program goes on until the runtime has adapted, so no speed is assumed."""
import random
import struct

import pytest
from costs import assert_expected_counts, record_at_event_cost
from harness import Trace, build, build_library, finish, luge, record, record_line, start
from layout import chunks, set_header_field

PROCESS_CHUNK, SWITCH_CHUNK, SHARED_CHUNK = 1, 5, 8
THROTTLED = 1
BOARD_PLACE, CHUNK_HEADER, BOARD_SIZE = 176, 32, 8192
BUDGET = ["--budget", "5%"]
# At this cost, any process that makes a call breaks its budget.
DEAR_PS = 100_000_000

with_and_without_a_ring = pytest.mark.parametrize("mode", [[], ["--ring", "1M"]],
                                                  ids=["file", "ring"])


@pytest.fixture
def phases():
    return build("recording/phases.c")


@pytest.fixture
def whole_run():
    return build("recording/whole_run.c")


def throttled(trace):
    return {row["name"] for row in trace.report["functions"] if row["throttled"]}


@pytest.mark.parametrize("mode", [[], ["--profile"]])
def test_the_budget_follows_the_program_from_phase_to_phase(phases, mode):
    """Under qemu the estimate for a profile's coarse events is little over 5% of their time."""
    trace = record(phases, "adapts", options=["--budget", "2%", *mode])
    assert_expected_counts(trace)
    assert throttled(trace) == {"parse", "lookup"}


def test_a_function_named_in_when_is_never_throttled(phases):
    trace = record(phases, "protected",
                   options=["--budget", "1%", "--ring", "1G", "--when", "parse>1min"])
    assert_expected_counts(trace)
    assert not trace.row("parse")["throttled"] and trace.row("lookup")["throttled"]


def test_pauses_that_throttling_would_not_shorten_throttle_nothing(phases):
    assert_expected_counts(record_at_event_cost(10_000, phases, "takes_snapshots",
                                                options=["--budget", "15%", "--ring", "64M"]))


def test_functions_named_in_only_are_never_throttled():
    trace = record(build("recording/server.c"), "one_slow_request",
                   options=["--budget", "1%", "--only", "parse"])
    assert trace.counts() == {"parse": 1000000}


def test_of_200_threads_only_the_hot_function_goes(whole_run):
    trace = record(whole_run, "many_threads", options=BUDGET)
    assert_expected_counts(trace)
    assert throttled(trace) == {"parse"}


def test_what_short_threads_cost_counts_against_the_budget(whole_run):
    trace = record(whole_run, "thread_for_each_call", options=["--budget", "1%"])
    assert throttled(trace) == {"lookup"}


@with_and_without_a_ring
@pytest.mark.parametrize("ending", ["exit", "_exit", "exec"])
def test_a_parent_learns_from_children_that_never_fill_a_block(whole_run, ending, mode):
    trace = record_at_event_cost(DEAR_PS, whole_run, "short_children", ending,
                                 options=[*BUDGET, *mode])
    assert throttled(trace) == {"parse"}


@with_and_without_a_ring
def test_a_child_notes_the_throttling_that_it_inherits(whole_run, mode):
    trace = record(whole_run, "inherits", options=[*BUDGET, *mode])
    pid = struct.pack("<I", int(trace.stdout))
    [child] = [chunk.process for chunk in chunks()
               if chunk.type == PROCESS_CHUNK and chunk.body.startswith(pid)]
    switches = [chunk for chunk in chunks() if chunk.type == SWITCH_CHUNK]
    assert switches[0].body.startswith(struct.pack("<II", THROTTLED, 1))
    assert switches[0].body in [chunk.body for chunk in switches if chunk.process == child]


@with_and_without_a_ring
def test_a_program_starts_from_what_was_learnt_before_the_exec(whole_run, mode):
    assert throttled(record(whole_run, "execs", 0, options=[*BUDGET, *mode])) == {"parse"}


def test_an_idle_worker_learns_from_a_busy_one(whole_run):
    assert throttled(record(whole_run, "idle_worker", options=BUDGET)) == {"parse"}


def test_a_library_that_comes_back_is_still_throttled(whole_run):
    trace = record(whole_run, "reloads", build_library("safety/plugin.c"), options=BUDGET)
    assert throttled(trace) == {"in_plugin"}


def test_events_that_are_lost_still_cost(whole_run):
    trace = record(whole_run, "fills_the_file", options=[*BUDGET, "--max-size", "64K"])
    assert trace.report["lost"] and not trace.calls("parse")


def test_setting_the_calendar_clock_back_stops_nothing():
    program = build("recording/whole_run.c", "-DCLOCK_IS_SET_BACK",
                    "-Wl,--wrap=luge_direct_clock_gettime")
    trace = record(program, "cools_down", options=BUDGET)
    assert throttled(trace) == {"parse"}


def test_only_a_budget_takes_room_for_sharing_and_only_once(whole_run, phases):
    record(whole_run, "execs", 0, options=BUDGET)
    assert [chunk.type for chunk in chunks()].count(SHARED_CHUNK) == 1
    record(phases, "mixed", 1)
    assert SHARED_CHUNK not in [chunk.type for chunk in chunks()]


@pytest.mark.parametrize("fill", [bytes, lambda size: b"\xff" * size, random.Random(7).randbytes],
                         ids=["zeros", "ones", "noise"])
def test_the_budget_outlives_the_loss_of_what_is_shared(whole_run, fill):
    """Cutting the file short also blanks the header, which has the cost of an event."""
    with start(*record_line(whole_run, "waits_between_phases", options=BUDGET)) as child:
        assert child.stdout.readline().startswith("waiting")
        with open("luge.trace", "r+b") as file:
            file.seek(BOARD_PLACE)
            [board] = struct.unpack("<Q", file.read(8))
            assert board
            file.seek(board + CHUNK_HEADER)
            file.write(fill(BOARD_SIZE - CHUNK_HEADER))
        set_header_field("event_cost_ps", 0)
        assert throttled(Trace(done=finish(child))) == {"parse", "lookup"}


@pytest.mark.native("qemu's own threads and sockets stand in between")
@pytest.mark.parametrize("budget", ["", "budget=5%"])
def test_an_idle_child_serves_its_own_pid_from_its_birth(whole_run, budget):
    with start(whole_run, "child_waits",
               env={"LUGE_OPTIONS": f"output=own ring=64K control {budget}"}) as parent:
        pid = int(parent.stdout.readline().split()[1])
        luge("snap", pid, "-o", "saved")
        assert [thread["pid"] for thread in Trace("saved").report["threads"]] == [pid]
        assert Trace("saved").counts() == {"lookup": 7}
        assert not finish(parent).stderr
