"""Calls sit under their true callers, however the program bends its stack."""
import json

import pytest
from harness import Trace, build, luge, record, run


def paths_of(trace, *selectors):
    """Calls by path. The numbers must add up, whatever the scenario."""
    report = json.loads(luge("report", "--json", "--tree", *selectors, trace.path).stdout)
    traced = sum(thread["traced_ns"] for thread in report["threads"])
    assert sum(row["self_ns"] for row in report["functions"]) == traced
    assert all(row["total_ns"] <= traced for row in report["functions"])
    paths = {}
    pending = [("", node) for node in report["tree"]]
    while pending:
        above, node = pending.pop()
        paths[above + node["name"]] = node["calls"]
        pending += [(above + node["name"] + ";", child) for child in node["children"]]
    return paths


def play(scenario, **settings):
    return record(build("reading/stacks.cpp"), scenario, **settings)


def callers(trace, name):
    report = json.loads(luge("report", "--json", "--callers", name, trace.path).stdout)
    return {row["name"]: row["calls"] for row in report["callers"] if row["calls"]}


def test_exceptions_caught_in_an_untraced_function_and_in_recursion():
    trace = play("exceptions")
    assert paths_of(trace)["main;exceptions;after"] == 10
    assert callers(trace, "catch_in_recursion") == {"exceptions": 10, "catch_in_recursion": 30}
    assert trace.unfinished("catch_in_recursion") == 20
    assert trace.unfinished("dive") == 40


def test_a_destructor_after_pthread_exit_has_no_caller():
    trace = play("pthread_exit")
    assert callers(trace, "after") == {None: 1}
    assert trace.unfinished("dive") == 4


def test_a_tail_call_ends_its_caller():
    trace = play("tail")
    assert paths_of(trace)["main;dive;after"] == 1
    assert (trace.calls("tail_caller"), trace.unfinished("tail_caller")) == (1, 0)


def test_a_handler_on_a_stack_within_the_stack_nests_under_what_it_interrupts():
    assert paths_of(play("signals"))["main;signals;interrupted;handler;after"] == 10


@pytest.mark.parametrize("options", [[], ["--profile"]], ids=["events", "profile"])
@pytest.mark.parametrize("ending", ["returning", "landing"])
@pytest.mark.parametrize("megabytes", [-1000, -30, -1, 1, 30, 1000])
def test_a_handler_on_an_alternate_stack_nests_wherever_that_lies(megabytes, ending, options):
    paths = paths_of(play(f"{megabytes} signals {ending}", options=options))
    assert {path: calls for path, calls in paths.items() if path.endswith("after")} == {
        "main;signals;interrupted;handler;after": 10, "main;signals;after": 10}


@pytest.mark.parametrize("kind", ["", "descending", "symmetric", "symmetric descending"])
def test_coroutines_keep_their_own_stacks(kind):
    trace = play(f"coroutines {kind}")
    assert callers(trace, "after") == callers(trace, "yield") == {"body": 500}
    assert all(row["unfinished"] == 0 for row in trace.report["functions"])
    if "symmetric" not in kind:
        assert paths_of(trace)["main;schedule;resume;body;after"] == 500


def test_recursion_a_million_deep():
    trace = play("deep")
    assert (trace.calls("dive"), trace.unfinished("dive")) == (1000001, 0)
    assert trace.row("dive")["total_ns"] <= trace.row("deep")["total_ns"]
    assert "some paths are merged" in luge("report", "--tree").stdout


def test_a_forked_child_has_the_frames_of_its_parent():
    trace = play("fork")
    assert paths_of(trace)["main;dive;forker;after"] == 1
    assert trace.calls("forker") == 1


def test_a_start_in_mid_call():
    run(build("reading/stacks.cpp"), "start")
    paths = paths_of(Trace())
    assert (paths["main;dive;starter"], paths["main;dive;starter;after"]) == (0, 1)


def test_the_report_shows_where_a_killed_thread_was():
    trace = play("crash", status=137)
    assert trace.report["threads"][0]["ended_in"] == ["crash", "dive", "main"]
    assert "last in crash <- dive <- main" in luge("report").stdout
