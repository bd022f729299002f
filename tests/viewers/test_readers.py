"""Each export in the program that it is for, against the figures of `luge report`."""
import collections
import csv
import io
import json
import os
import re
from pathlib import Path

import pytest

from harness import build, run
from viewing import (HOSTILE, HOSTILE_VALUE, PAUSE, column, export, hostile, naps, server, shape,
                     valued)

HERE = Path(__file__).parent
TIMELINES = ["perfetto", "chrome"]
TROUBLES = "select name from stats where severity != 'info' and value > 0"
CALLS = f"""from slice where name != '{PAUSE}' and category is null"""


def query(path, *queries):
    troubles, *results = json.loads(run(
        "node", HERE / "perfetto_query.js", os.environ["LUGE_TEST_PERFETTO"], path, TROUBLES,
        *queries).stdout)
    assert troubles == []
    return results


def pprof(path, *flags):
    """The flat and the cumulative value of each function."""
    text = run(os.environ["LUGE_TEST_PPROF"], "-top", "-nodefraction=0", "-symbolize=none", *flags,
               path).stdout
    rows = re.findall(r"^ *(\d+)\w* +\S+% +\S+% +(\d+)\w* +\S+% +(.*)$", text, re.MULTILINE)
    return [{row[2]: int(row[at]) for row in rows if int(row[at])} for at in (0, 1)]


def speedscope(trace, *flags):
    path = export("speedscope", trace, *flags)
    run("node", HERE / "speedscope_check.js", path)
    document = json.loads(path.read_text())
    return [frame["name"] for frame in document["shared"]["frames"]], document["profiles"]


@pytest.mark.parametrize("kind", TIMELINES)
def test_trace_processor_agrees_with_the_report(kind):
    trace = server()
    calls, durations, callees, threads, marks = query(
        export(kind, trace),
        f"select name, count(*) {CALLS} group by name",
        f"select name, sum(dur) {CALLS} group by name",
        """select parent.name, sum(child.dur) from slice child
           join slice parent on child.parent_id = parent.id group by parent.name""",
        """select pid, tid, thread.name, process.name from thread join process using (upid)
           where tid > 0""",
        "select name, dur from slice where category = 'mark'")
    assert dict(calls) == column(trace, "calls")
    self_times = collections.Counter(dict(durations)) - collections.Counter(dict(callees))
    assert self_times == column(trace, "self_ns")
    assert sorted(threads) == sorted(
        [row["pid"], row["tid"], row["name"], "server"] for row in trace.report["threads"])
    assert marks == [["cache miss", 0]] * trace.calls("store::read_from_disk()") != []


@pytest.mark.parametrize("kind", TIMELINES)
def test_trace_processor_takes_hostile_names(kind):
    names, marks = query(export(kind, hostile()), f"select name {CALLS}",
                         "select count(*) from slice where category = 'mark'")
    assert [name for name, in names] == ["main", *HOSTILE.values()]
    assert marks == [[len(HOSTILE)]]


def test_perfetto_holds_many_threads():
    trace = shape("threads", 5000)
    calls, = query(export("perfetto", trace), f"select name, count(*) {CALLS} group by name")
    assert dict(calls) == column(trace, "calls")


def test_perfetto_is_compact_and_whole_across_batches():
    trace = shape("wide", 30000)
    path = export("perfetto", trace)
    assert query(path, f"select count(*) {CALLS}") == [[[trace.report["events"] / 2]]]
    assert path.stat().st_size < 6 * trace.report["events"]


def test_perfetto_counts_the_heap():
    samples, = query(export("perfetto", shape("heap", 3, "--alloc")), """
        select value from counter join process_counter_track track on track_id = track.id
        where track.name = 'heap' order by ts""")
    assert [value for value, in samples] == [1000, 1300, 1000, 2000, 2300, 2000, 3000, 3300, 3000]


@pytest.mark.parametrize("options", [(), ("--profile",)])
def test_pprof_agrees_with_the_report(options):
    trace = server(*options)
    path = export("pprof", trace)
    assert pprof(path, "-unit=ns") == [column(trace, "self_ns"), column(trace, "total_ns")]
    assert pprof(path, "-sample_index=calls")[0] == column(trace, "calls")
    assert "server.cpp:" in run(os.environ["LUGE_TEST_PPROF"], "-raw", path).stdout


def test_pprof_takes_hostile_names():
    calls, _ = pprof(export("pprof", hostile()), "-sample_index=calls")
    assert set(calls) == {"main", *HOSTILE.values()}


def test_pprof_shows_allocations():
    path = export("pprof", shape("heap", 50, "--alloc"), "--alloc")
    assert pprof(path, "-unit=B")[0] == {"keep": 50000, "borrow": 15000}
    assert pprof(path, "-unit=B", "-inuse_space")[0] == {"keep": 50000}
    assert pprof(path, "-unit=B", "-sample_index=peak_space")[0] == {"keep": 50000, "borrow": 300}
    assert pprof(path, "-alloc_objects")[0] == {"keep": 50, "borrow": 50}


def test_speedscope_events_agree_with_the_report():
    trace = server()
    names, profiles = speedscope(trace)
    calls, self_times = collections.Counter(), collections.Counter()
    for profile in profiles:
        stack, now = [None], profile["startValue"]
        for event in profile["events"]:
            assert now <= event["at"] <= profile["endValue"]
            self_times[stack[-1]] += event["at"] - now
            now, name = event["at"], names[event["frame"]]
            if event["type"] == "O":
                stack.append(name)
                calls[name] += 1
            else:
                assert stack.pop() == name
        assert stack == [None]
    del calls[PAUSE], self_times[PAUSE], self_times[None]
    assert len(profiles) == 3
    assert calls == column(trace, "calls")
    assert +self_times == column(trace, "self_ns")


def test_speedscope_samples_a_profile():
    trace = server("--profile")
    names, (profile,) = speedscope(trace)
    self_times = collections.Counter()
    for stack, weight in zip(profile["samples"], profile["weights"], strict=True):
        self_times[names[stack[-1]]] += weight
    assert self_times == column(trace, "self_ns")


def test_speedscope_takes_hostile_names():
    assert set(speedscope(hostile())[0]) - {PAUSE} == {"main", *HOSTILE.values()}


def test_llvm_xray_agrees_with_the_report():
    trace = server()
    log, binary = export("xray", trace), build("viewing/server.cpp", "-g")
    table = run("llvm-xray-22", "account", "--format=csv", "-m", binary, log).stdout
    rows = {",".join(row[9:]): row for row in list(csv.reader(io.StringIO(table)))[1:]}
    # LLVM's demangler puts no space between two closing brackets.
    assert {name: int(row[1]) for name, row in rows.items()} == {
        name.replace(" >", ">"): calls for name, calls in column(trace, "calls").items()}

    # The log has no way to leave out the pauses of the runtime.
    (pauses,), = query(export("perfetto", trace),
                       f"select coalesce(sum(dur), 0) from slice where name = '{PAUSE}'")[0]
    for name in "store::read_from_disk()", "store::compute(unsigned int)", "main":
        seconds, reported = float(rows[name][7]), trace.row(name)["total_ns"]
        assert reported * 0.9999 <= seconds * 1e9 <= (reported + pauses) * 1.0001
    assert "store::fetch" in run("llvm-xray-22", "stack", "-m", binary, log).stdout
    converted = run("llvm-xray-22", "convert", "--output-format=trace_event", log).stdout
    assert len(json.loads(converted)["traceEvents"]) == trace.report["events"]


def test_perfetto_has_each_thread_s_state():
    trace = naps()
    states, whole = query(
        export("perfetto", trace),
        "select name, sum(dur) from slice where category = 'state' group by name",
        "select max(depth), max(ts + dur) - min(ts) from slice where category = 'state'")
    times = dict(states)
    assert whole == [[0, sum(times.values())]], "they neither overlap nor leave gaps"
    assert times["Blocked"] == pytest.approx(sum(column(trace, "blocked_ns").values()), rel=0.02)
    # It also has the runtime's pauses, and the time between outermost calls.
    assert times["Running"] >= sum(column(trace, "cpu_ns").values())


@pytest.mark.parametrize("kind, prefix", [("perfetto", "debug"), ("chrome", "args")])
def test_trace_processor_has_the_values(kind, prefix):
    found, = query(export(kind, valued()), f"""
        select extract_arg(arg_set_id, '{prefix}.key'),
               extract_arg(arg_set_id, '{prefix}.negative'),
               extract_arg(arg_set_id, '{prefix}.wide')
        from slice where name in ('text', 'integers', 'reals') order by name""")
    assert found == [[None, -100, None], [None, None, 0.1], [HOSTILE_VALUE, None, None]]


def test_pprof_has_cpu_time():
    trace = naps()
    both, by_cpu = export("pprof", trace), export("pprof", trace, "--cpu", name="cpu")
    assert pprof(both, "-unit=ns")[0] == column(trace, "self_ns") != column(trace, "cpu_ns")
    assert pprof(both, "-unit=ns", "-sample_index=cpu")[0] == column(trace, "cpu_ns")
    assert pprof(by_cpu, "-unit=ns")[0] == column(trace, "cpu_ns")
