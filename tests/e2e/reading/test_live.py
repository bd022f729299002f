"""Reading a trace while it is being written."""
import contextlib
import json
import os

import pytest
from harness import Trace, build, finish, luge, start

READINGS = 8
# Where events begin in the middle of serve() and its exit is missing too, leaf() has no caller.
STACKS = {"serve", "serve;leaf", "idle", "leaf"}


@contextlib.contextmanager
def running(scenario, options):
    with start(build("reading/running.c"), scenario,
               env={"LUGE_OPTIONS": f"output=luge.trace {options}"}) as child:
        assert child.stdout.readline().startswith("waiting")
        yield
        finish(child)


def read_tree():
    """Calls by stack, from one reading, which must have no warning."""
    done = luge("report", "--json", "--tree")
    assert not done.stderr
    calls, nodes = {}, [("", node) for node in json.loads(done.stdout)["tree"]]
    while nodes:
        above, node = nodes.pop()
        calls[above + node["name"]] = node["calls"]
        nodes += [(f"{above}{node['name']};", child) for child in node["children"]]
    return calls


@pytest.mark.parametrize("scenario, ring", [("flat_out", "64K"), ("flat_out", "8M"),
                                            ("in_new_threads", "256K")])
def test_a_ring_shows_only_calls_that_were_made(scenario, ring):
    with running(scenario, f"ring={ring}"):
        for _ in range(READINGS):
            assert {"serve;leaf", "idle"} <= set(read_tree()) <= STACKS


def test_the_walks_of_one_reading_see_the_same_events():
    """`slowest` ranks calls in one walk, and collects their callees in another."""
    with running("flat_out", "ring=1M"):
        for _ in range(READINGS):
            calls = json.loads(luge("slowest", "--json", "serve").stdout)["calls"]
            assert len(calls) == 5
            for call in calls:
                in_leaf = sum(child["duration_ns"] for child in call["children"])
                assert call["name"] == "serve" and call["self_ns"] + in_leaf == call["duration_ns"]
                if call["calls"] and not call["unfinished"]:
                    assert [(child["name"], child["calls"]) for child in call["children"]] == [
                        ("leaf", 20)]


@pytest.mark.parametrize("scenario, threads_at_once", [("slowly", 1), ("in_new_threads", None)])
def test_a_growing_file_shows_all_that_each_thread_did_up_to_some_time(scenario, threads_at_once):
    served = 0
    with running(scenario, ""):
        for _ in range(READINGS):
            trace = Trace()
            counts = trace.counts()
            # A thread is cut within a round if it has made more events than its whole rounds have.
            cut = sum(thread["events"] % 44 != 0 for thread in trace.report["threads"])
            assert not trace.report["warnings"] and counts["serve"] >= served
            assert 0 <= counts["serve"] - counts["idle"] <= cut <= (threads_at_once or cut)
            assert 0 <= 20 * counts["serve"] - counts["leaf"] <= 20 * cut
            served = counts["serve"] if threads_at_once else 0
            assert set(read_tree()) == STACKS - {"leaf"}


def test_a_profile_adds_up():
    with running("flat_out", "profile"):
        for _ in range(READINGS):
            report = Trace().report
            rows = report["functions"]
            assert not report["warnings"]
            assert {row["name"] for row in rows} == {"serve", "leaf", "idle"}
            assert all(0 <= row["unfinished"] <= row["calls"] for row in rows)
            assert all(row["min_ns"] <= row["max_ns"] for row in rows)
            assert report["events"] == sum(2 * row["calls"] - row["unfinished"] for row in rows)
            assert set(read_tree()) == STACKS - {"leaf"}


@pytest.mark.parametrize("options", ["", "ring=64K", "profile"])
def test_only_a_trace_that_is_being_written_is_copied(options):
    no_scratch = {"TMPDIR": os.devnull}
    with running("slowly", options):
        assert "temporary file" in luge("report", env=no_scratch, status=1).stderr
    assert "serve" in luge("report", env=no_scratch).stdout
