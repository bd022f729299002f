"""What `luge slowest` and the warnings make of a flight recorder's slow calls."""
import json
import re
import time

import pytest
from harness import Trace, build, luge, record, start, wait_until


@pytest.fixture
def program():
    return build("reading/incidents.cpp")


def slowest(function, *options):
    return json.loads(luge("slowest", "--json", "-n", 0, *options, function).stdout)["calls"]


def is_between(ns, printed):
    least, most = map(int, printed.split())
    return 0.999 * least <= ns <= 1.001 * most


@pytest.mark.parametrize("scenario", ["thrown", "jumped"])
def test_an_unwound_call_ends_when_it_was_left_in_every_report(program, scenario):
    trace = record(program, scenario, options=["--ring", "64K", "--when", "serve>50ms"])
    [call] = slowest("serve")
    assert call["unfinished"] and call["when"]["unwound"] and call["when"]["history"] == "whole"
    assert is_between(call["duration_ns"], trace.stdout)
    assert [child["name"] for child in call["children"]] == ["wait_for_database"]
    assert is_between(trace.row("serve")["total_ns"], trace.stdout)
    assert is_between(trace.row("wait_for_database")["total_ns"], trace.stdout)


def test_a_call_that_outgrows_its_ring_is_shown_once_and_whole(program):
    trace = record(program, "outgrows_the_ring", options=["--ring", "64K", "--when", "serve>50ms"])
    [call] = slowest("serve")
    assert is_between(call["duration_ns"], trace.stdout) and not call["unfinished"]
    assert call["when"]["history"] == "partial"
    assert {child["name"]: child["calls"] for child in call["children"]}["leaf"] == trace.calls(
        "leaf")
    assert "lacks part of the history of 1 of its 1 slow call" in trace.stderr
    assert "some of its history was not kept" in luge("slowest", "serve").stdout


def test_a_call_that_hangs_grows_in_a_live_trace_and_outlasts_its_process(program):
    def length():
        return sum(call["duration_ns"] for call in slowest("serve"))

    options = "output=luge.trace ring=64K when=serve>50ms control"
    with start(program, "hangs", env={"LUGE_OPTIONS": options}) as child:
        began = int(child.stdout.readline())
        wait_until(lambda: length() > 300e6)
    [call] = slowest("serve")
    assert 300e6 < call["duration_ns"] < 1.001 * (time.monotonic_ns() - began)
    assert call["unfinished"] and call["when"]["running"] and call["when"]["history"] == "whole"
    assert [child["name"] for child in call["children"]] == ["wait_for_database"]
    assert Trace().row("serve")["total_ns"] == call["duration_ns"]
    assert "still running" in luge("slowest", "serve").stdout


def test_every_call_of_a_storm_is_shown_and_the_missing_histories_are_counted(program):
    trace = record(program, "storm", options=["--ring", "128K", "--when", "serve>1ms"])
    calls = slowest("serve")
    histories = [call["when"]["history"] for call in calls]
    assert len({call["start_ns"] for call in calls}) == len(calls) == 100
    assert all(call["duration_ns"] > 1.99e6 for call in calls)
    for call in calls:
        callees = {child["name"]: child["calls"] for child in call["children"]}
        assert (callees == {"wait_for_database": 1, "leaf": 2000}) <= (
            call["when"]["history"] != "none")
        assert (call["when"]["history"] == "whole") <= (callees.get("leaf") == 2000)
    counted = re.search(r"lacks the history of (\d+) of its 100 slow calls"
                        r"(?:, and part of that of (\d+) more)?: they came faster", trace.stderr)
    assert [int(count or 0) for count in counted.groups()] == [
        histories.count("none"), histories.count("partial")]
    text = luge("slowest", "-n", 0, "serve").stdout
    assert text.count("\nits history was not kept") == histories.count("none")


def test_a_throttled_function_is_named_as_a_possible_cause(program):
    record(program, "throttled_cause",
           options=["--ring", "1M", "--budget", "1%", "--when", "run_command>250ms"])
    calls = json.loads(luge("slowest", "--json", "run_command").stdout)["calls"]
    last = max(calls, key=lambda call: call["start_ns"] * (call["duration_ns"] > 299e6))
    assert last["throttled_meanwhile"] == ["delete_key"]
    assert "the budget had throttled delete_key" in luge("slowest", "run_command").stdout
    assert "! throttled by the budget" in luge("slowest", "delete_key").stdout


def test_a_trigger_that_saw_no_call_says_so(program):
    trace = record(program, "inlined_trigger",
                   options=["--when", "serve>100s", "--when", "inlined>1ms"])
    [warning] = trace.report["warnings"]
    assert "never saw a call of 'inlined'" in warning and "may have been inlined" in warning
    assert warning in trace.stderr
