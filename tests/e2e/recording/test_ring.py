"""The flight recorder, snapshots, and keeping the history of slow calls."""
import json
import os
import re
import signal
import time

import pytest
from harness import Trace, build, luge, record, run
from layout import header_field


@pytest.fixture
def server():
    return build("recording/server.c")


def slowest(function, count=1):
    return json.loads(luge("slowest", "--json", "-n", count, function).stdout)["calls"]


def stacks(path="luge.trace"):
    lines = luge("export", "--format", "folded", "-o", "-", path).stdout.splitlines()
    return {line.rsplit(" ", 1)[0] for line in lines}


def test_the_last_moments_survive_sigkill(server):
    trace = record(server, "killed", options=["--ring", "256K"], status=128 + signal.SIGKILL)
    assert trace.path.stat().st_size < 300 << 10
    assert trace.unfinished("last_words") == 1 and trace.report["lost"] == 0
    assert 0.85 < trace.calls("handle") * 60 / (256 << 10) <= 1
    assert "going down" in luge("dump").stdout


def test_frames_whose_entries_were_overwritten_still_nest(server):
    record(server, "nested", options=["--ring", "64K"])
    assert {stack for stack in stacks() if stack.endswith("lookup")} == {
        "outer_loop;inner_loop;handle;lookup"}
    assert all(stack.startswith("outer_loop") for stack in stacks())


def test_the_ring_stays_bounded_while_threads_come_and_go(server):
    trace = record(server, "churn", options=["--ring", "64K"])
    assert trace.path.stat().st_size < 2 << 20
    assert trace.calls("handle") == 50 * len(trace.report["threads"]) > 0


def test_snapshots_under_load_hold_no_torn_event(server):
    run(server, "snapshots")
    for number in range(20):
        trace = Trace(f"snapshot{number}")
        counts = trace.counts()
        assert set(counts) == {"handle", "parse", "lookup"}
        assert len(trace.report["threads"]) == 2
        assert stacks(trace.path) <= {"handle", "handle;parse", "handle;lookup", "parse", "lookup"}
        # Each stretch of blocks may cut one request at either end; there are 16 at most.
        assert max(counts.values()) - min(counts.values()) <= 16
        assert sum(map(trace.unfinished, counts)) <= 2 * 16


def test_a_snapshot_can_begin_at_a_time(server):
    run(server, "snapshot_since")
    assert Trace("all").counts() == {"parse": 1000, "lookup": 70}
    assert Trace("recent").counts() == {"lookup": 70}


def test_one_slow_request_among_a_million_is_found_with_its_cause(server):
    trace = record(server, "one_slow_request",
                   options=["--ring", "1M", "--when", "serve_request>900ms"])
    # A busy machine can hold up other requests too, so the program counts those that took long.
    slow = header_field("slow_calls")
    assert 1 <= slow <= int(trace.stdout)
    assert trace.path.stat().st_size < slow * 20e6
    assert trace.calls("serve_request") < slow * 200000
    causes = [max(call["children"], key=lambda child: child["duration_ns"])
              for call in slowest("serve_request", slow) if call["children"]]
    [cause] = [cause for cause in causes if cause["name"] == "reload_cache"]
    assert cause["duration_ns"] > 0.99e9


def test_without_a_trigger_that_request_is_overwritten(server):
    assert not record(server, "one_slow_request", options=["--ring", "1M"]).calls("reload_cache")


def test_a_slow_call_that_outgrows_the_ring_keeps_its_true_length(server):
    trace = record(server, "slow_call_outgrows_the_ring",
                   options=["--ring", "64K", "--when", "long_job>100ms"])
    outside = int(trace.stdout)
    [call] = slowest("long_job")
    assert 0.198e9 < call["duration_ns"] <= 1.001 * outside


def test_a_storm_is_rate_limited_and_counted(server):
    began = time.monotonic()
    trace = record(server, "storm", options=["--ring", "64K", "--when", "reload_cache>500us"])
    seconds = time.monotonic() - began
    assert re.search(r"\b200 slow calls", trace.stderr)
    # Ten at once, and then one a second.
    assert 10 <= trace.calls("reload_cache") <= 10 + 1.01 * seconds
    assert header_field("slow_skipped") == 200 - trace.calls("reload_cache")


def test_kept_history_stops_at_max_size_and_the_ring_goes_on(server):
    trace = record(server, "storm",
                   options=["--ring", "64K", "--when", "reload_cache>500us", "--max-size", "128K"])
    assert os.path.getsize(trace.path) <= 128 << 10
    assert trace.report["lost"] == 0 and "max_size" in trace.stderr


def test_calls_on_either_side_of_an_unpatching_are_not_taken_for_a_slow_one(server):
    """Of three calls, only the last has both its events."""
    trace = record(server, "watched_function_is_switched",
                   options=["--ring", "64K", "--when", "switches_itself>1ns"])
    assert "1 slow call " in trace.stderr


def test_the_exit_of_a_slow_call_is_kept_when_it_begins_a_block(server):
    trace = record(server, "slow_calls_end_with_their_blocks",
                   options=["--ring", "64K", "--when", "reload_cache>500us"])
    assert (trace.calls("reload_cache"), trace.unfinished("reload_cache")) == (10, 0)
