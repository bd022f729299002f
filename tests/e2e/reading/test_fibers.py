"""Fibers stay out of one another's calls, in event traces and in profiles."""
import json

import pytest
from harness import build, luge, record

ROUNDS = 3
both_modes = pytest.mark.parametrize("options", [[], ["--profile"]], ids=["events", "profile"])


def play(count, size, words, options):
    return record(build("reading/fibers.c"), count, size, *words.split(), options=options)


def paths():
    """Calls by path, less the scheduler's own part of it."""
    found: dict[str, int] = {}
    pending = [((), node) for node in json.loads(luge("report", "--json", "--tree").stdout)["tree"]]
    while pending:
        above, node = pending.pop()
        is_scheduler = not above and node["name"] in ("main", "schedule", "resume")
        path = above if is_scheduler else (*above, node["name"])
        if path:
            found[";".join(path)] = found.get(";".join(path), 0) + node["calls"]
        pending += [(path, child) for child in node["children"]]
    return found


def true_paths(count, words):
    task = "buffered_task" if "buffer" in words else "task"
    count *= 2 if "reuse" in words else 1
    roots = {"fiber": count // 2, "other_fiber": count // 2} if "mixed" in words else {
        "fiber": count // 2 if "brief" in words else count}
    expected = {"brief_fiber": count // 2, "brief_fiber;work": count // 2} if (
        "brief" in words) else {}
    for root, calls in roots.items():
        expected |= {root: calls, f"{root};{task}": ROUNDS * calls,
                     f"{root};{task};work": 2 * ROUNDS * calls}
        if "hidden" not in words:
            expected[f"{root};{task};yield"] = ROUNDS * calls
    return expected


def check(count, size, words, options):
    trace = play(count, size, words, options)
    assert paths() == true_paths(count, words)
    assert all(row["unfinished"] == 0 for row in trace.report["functions"])
    return trace


@both_modes
@pytest.mark.parametrize("order", ["", "descending"])
@pytest.mark.parametrize("words", ["", "traced", "direct", "hidden", "mixed", "brief", "reuse",
                                   "buffer", "buffer hidden mixed"])
def test_each_fiber_has_its_own_calls(words, order, options):
    check(20, 65552, f"{words} {order}", options)


@both_modes
@pytest.mark.parametrize("order", ["", "descending"])
@pytest.mark.parametrize("size", [8192, 20000, 1 << 20])
def test_stacks_may_have_any_size(size, order, options):
    check(20, size, order, options)


@both_modes
@pytest.mark.parametrize("order", ["", "descending"])
def test_the_scheduler_may_be_untraced(order, options):
    check(20, 65536, order, [*options, "--skip", "main", "--skip", "schedule"])


@both_modes
@pytest.mark.parametrize("words", ["", "descending", "hidden", "hidden descending"])
def test_frames_of_every_size_stay_in_their_fibers(words, options):
    check(500, 65552, f"buffer varying {words}", options)


@pytest.mark.parametrize("words", ["", "descending", "traced", "traced descending"])
def test_stacks_may_lie_within_the_threads_own(words):
    check(20, 65536, f"local {words}", [])


@both_modes
def test_no_task_is_charged_the_time_of_others(options):
    """Tasks run one at a time, so even their shortest, added up, fits in the scheduler's time."""
    trace = check(10000, 8192, "", options)
    task = trace.row("task")
    assert task["min_ns"] * task["calls"] <= task["total_ns"] <= trace.row("schedule")["total_ns"]


@both_modes
@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize("way", ["signals", "huge"])
def test_large_frames_alone_are_no_fibers(way, seed, options):
    trace = record(build("reading/large_frames.c"), way, seed, options=options)
    assert set(paths()) == set(trace.stdout.split())


@both_modes
def test_longjmp_out_of_large_frames_is_no_switch(options):
    record(build("reading/large_frames.c"), "jump", 1,
           options=[*options, "--only", "evaluate", "--only", "leaf"])
    assert {path: calls for path, calls in paths().items() if "leaf" in path} == {
        "evaluate;leaf": 10}


@both_modes
@pytest.mark.parametrize("order", ["", "descending"])
def test_fibers_that_change_threads_do_not_nest(order, options):
    trace = play(200, 65536, f"migrate {order}", options)
    assert (trace.calls("task"), trace.calls("work")) == (200 * ROUNDS, 400 * ROUNDS)
    assert set(paths()) <= {"fiber", "fiber;task", "fiber;task;work", "fiber;task;yield", "task",
                            "task;work", "task;yield", "work", "yield"}
