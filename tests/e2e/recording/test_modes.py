"""`profile`, `alloc`, and the estimate of the overhead."""
import json
import math
import re
import signal
import time

import pytest
from costs import assert_expected_counts, record_at_event_cost
from harness import Trace, build, luge, record, run
from layout import header_field, opening_pause_ns

NS_IN = {"ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9}


@pytest.fixture
def phases():
    return build("recording/phases.c")


def stated_overhead(summary):
    """The least and most that the run's nanoseconds and its slowdown can be, given their digits."""
    def bounds(number, scale=1):
        rounding = 0.5 / 10 ** len(number.partition(".")[2])
        return (float(number) - rounding) * scale, (float(number) + rounding) * scale

    number, unit, word, times = re.search(
        r"overhead: ([\d.]+) (\w+) is (about|over) ([\d.]+) times slower than untraced",
        summary).groups()
    assert word == "about" or times == "8"
    return bounds(number, NS_IN[unit]), bounds(times) if word == "about" else (8, math.inf)


def assert_overhead_is_events_times_cost(trace, elapsed_ns, count_error=0):
    """For a program with one thread."""
    def slowdown(ns, cost_ns):
        return ns / max(ns - cost_ns, 1)

    (shortest, longest), (least_times, most_times) = stated_overhead(trace.stderr)
    [thread] = trace.report["threads"]
    assert thread["traced_ns"] <= longest and shortest <= elapsed_ns
    events_ns = trace.report["events"] * header_field("event_cost_ps") / 1000
    # The opening pause is a cost too, but lies in no call, so the report has none to subtract.
    cost_ns = events_ns + trace.report["paused_ns"] + opening_pause_ns()
    least, most = cost_ns * (1 - count_error), cost_ns * (1 + count_error)
    assert slowdown(longest, least) <= most_times
    assert least_times <= slowdown(shortest, most)
    if least >= 10e6 and least_times >= 1.1:
        assert "--resolution" in trace.stderr
    if most < 10e6:
        assert "try" not in trace.stderr


# The program makes 100,000 events, and sleeps for 20 ms.
@pytest.mark.parametrize("picoseconds", [1, 99_000, 100_000, 2**32 - 1],
                         ids=["next to nothing", "9.9 ms", "10 ms", "more than the run"])
@pytest.mark.parametrize("mode", [[], ["--profile"]], ids=["events", "profile"])
def test_the_summary_estimates_the_overhead_and_suggests_a_budget_if_high(phases, mode,
                                                                          picoseconds):
    began = time.monotonic_ns()
    trace = record_at_event_cost(picoseconds, phases, "works_and_sleeps", options=mode)
    assert_overhead_is_events_times_cost(trace, time.monotonic_ns() - began)


def test_the_overhead_of_a_large_trace_comes_from_a_sample_and_the_measured_cost(phases):
    began = time.monotonic_ns()
    trace = record(phases, "many_paths")
    elapsed_ns = time.monotonic_ns() - began
    # No event takes less than a cycle at 10 GHz.
    assert header_field("event_cost_ps") >= 100
    assert_overhead_is_events_times_cost(trace, elapsed_ns, count_error=0.01)


def test_under_a_budget_the_summary_estimates_no_overhead(phases):
    summary = record(phases, "works_and_sleeps", options=["--budget", "5%"]).stderr
    assert "from 1 thread" in summary and "overhead" not in summary


def shape(trace):
    return {row["name"]: (row["calls"], row["unfinished"]) for row in trace.report["functions"]}


def test_a_profile_counts_what_a_trace_does_in_constant_space(phases):
    events = record(phases, "mixed", 20, output="events")
    short = record(phases, "mixed", 20, options=["--profile"], output="short")
    long = record(phases, "mixed", 1000, options=["--profile"], output="long")
    assert shape(short) == shape(events)
    assert shape(long)["fib"] == (1000 * 3 * 465, 0) and shape(long)["give_up"] == (1000, 1000)
    assert long.path.stat().st_size < 256 << 10
    assert sum(row["self_ns"] for row in long.report["functions"]) == sum(
        thread["traced_ns"] for thread in long.report["threads"])
    assert long.row("fib")["total_ns"] == long.row("fib")["self_ns"]
    assert "attempt;handle;parse " in luge("export", "--format", "folded", "-o", "-", "long").stdout


def test_a_profile_survives_sigkill(phases):
    trace = record(phases, "mixed", 5, "kill", options=["--profile"], status=128 + signal.SIGKILL)
    assert trace.calls("fib") == 5 * 3 * 465


def test_a_profile_is_exact_under_signals(phases):
    assert_expected_counts(record(phases, "signals", options=["--profile"]))


def test_a_profile_with_too_many_paths_still_counts_exactly(phases):
    trace = record(phases, "many_paths", options=["--profile"])
    assert (trace.calls("left"), trace.calls("right")) == (1 << 20, (1 << 20) - 1)
    assert trace.path.stat().st_size < 65 << 20


# count, bytes, peak, live at exit
KNOWN = {
    "temporaries": (1000, 100000, 100, 0),
    "leaks": (2, 3012, 3012, 3012),
    "grows": (4, 7010, 4000, 4000),
    "aligned": (3, 896, 896, 0),
    "objects": (1, 700, 700, 0),
    "hands_over": (1, 50000, 50000, 0),
}


def heap_use():
    rows = json.loads(luge("report", "--alloc", "--json").stdout)["allocations"]
    return {row["name"]: (row["count"], row["bytes"], row["peak_bytes"], row["live_bytes"])
            for row in rows if row["name"] in KNOWN}


@pytest.mark.parametrize("flags", [[], ["-fno-pic", "-no-pie"], ["-fno-plt", "-Wl,-z,now"]])
def test_known_allocations_are_matched_to_the_byte(flags):
    record(build("recording/heap.cpp", "-fno-builtin", *flags), options=["--alloc"])
    assert heap_use() == KNOWN


def test_the_allocator_is_wrapped_only_while_alloc_is_on():
    run(build("recording/heap.cpp", "-fno-builtin"), "alloc")
    assert heap_use() == KNOWN and Trace().calls("leaks") == 1


def test_a_static_program_is_told_that_its_allocations_are_not_seen():
    trace = record(build("recording/heap.cpp", "-fno-builtin", "-static"), options=["--alloc"])
    assert "allocations are not recorded" in trace.stderr and trace.calls("leaks") == 1
