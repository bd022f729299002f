"""`resolution`: counts and stacks stay exact, and times are as good as the ticks."""
import json
import re

import pytest
from costs import measured_coarse_share, record_at_event_cost
from harness import build, luge, record
from layout import count_ticks, header_field

COARSE = ["--resolution", "100us"]

every_mode = pytest.mark.parametrize("mode", [[], ["--ring", "64M"], ["--profile"]],
                                     ids=["file", "ring", "profile"])


@pytest.fixture
def ticks():
    return build("recording/ticks.c")


def assert_counts(trace):
    expected = re.findall(r"^expect (\w+) (\d+)", trace.stdout, re.M)
    assert expected
    for name, calls in expected:
        assert (trace.calls(name), trace.unfinished(name)) == (int(calls), 0)


def stalled_ns(trace):
    return int(re.search(r"stalled (\d+)", trace.stdout)[1])


@every_mode
@pytest.mark.parametrize("scenario", ["stalls", "stalls_after_a_rest"])
def test_a_stall_is_charged_to_the_tiny_call_that_it_happened_in(ticks, scenario, mode):
    trace = record(ticks, scenario, options=[*COARSE, *mode])
    assert_counts(trace)
    assert trace.row("tiny")["max_ns"] >= 0.99 * stalled_ns(trace)
    assert trace.row("tiny")["coarse"] and trace.report["resolution_ns"] == 100_000


def test_the_default_is_exact(ticks):
    trace = record(ticks, "stalls")
    assert not any(row["coarse"] for row in trace.report["functions"])
    assert "resolution_ns" not in trace.report and "coarse" not in luge("report").stdout


def test_stacks_and_order_are_those_of_an_exact_trace(ticks):
    def calls(options):
        record(ticks, "stalls", options=options)
        return re.findall(r"([<>] \w+)", luge("dump").stdout)

    exact = calls([])
    assert len(exact) == 800_000
    assert calls(COARSE) == exact


def test_a_sample_of_work_between_waits_weighs_a_whole_period(ticks):
    """The time since the wake is a twentieth of that. A busy machine takes fewer samples, and up
    to eight can be unpaid at the end."""
    trace = record(ticks, "short_bursts", options=["--resolution", "2ms", "--ring", "64M"])
    worked_ns = int(re.search(r"worked (\d+)", trace.stdout)[1])
    assert trace.row("heavy")["self_ns"] >= min((count_ticks() - 8) * 2e6, worked_ns) / 4


def test_a_coarse_profile_has_each_mean_between_its_extremes(ticks):
    trace = record(ticks, "short_bursts", options=["--resolution", "2ms", "--profile"])
    for row in trace.row("heavy"), trace.row("rest"):
        assert row["min_ns"] <= row["total_ns"] // row["calls"] <= row["max_ns"]


@every_mode
def test_self_times_of_short_calls_add_up_and_follow_the_work(ticks, mode):
    trace = record(ticks, "unequal_work", options=[*COARSE, *mode])
    assert_counts(trace)
    [thread] = trace.report["threads"]
    light, heavy = trace.row("light")["self_ns"], trace.row("heavy")["self_ns"]
    assert abs(light + heavy - thread["traced_ns"]) <= 2
    assert heavy > 2 * light > 0


@pytest.mark.native("qemu has threads of its own")
def test_an_idle_process_is_not_woken(ticks):
    assert_counts(record(ticks, "rests", options=COARSE))


def test_no_report_shows_more_precision_than_there_is(ticks):
    record(ticks, "stalls", options=COARSE)
    report = luge("report").stdout
    assert "sampled about every 100 us" in report
    for name in "request", "tiny", "parse", "lookup":
        [row] = [line for line in report.splitlines() if line.endswith(" " + name)]
        assert re.findall(r"([~<]?)[\d.]+ [mnu]?s\b", row).count("") == 0, row
        assert " ns" not in row
    assert "sampled about every 100 us" in luge("slowest", "request").stdout
    assert "coarse" in luge("export", "--format", "perfetto", "-o", "trace.pftrace").stderr


def test_a_function_named_by_when_reads_the_clock(ticks):
    trace = record(ticks, "stalls", options=[*COARSE, "--ring", "64M", "--when", "request>150ms"])
    assert not trace.row("request")["coarse"] and trace.row("tiny")["coarse"]
    slow = json.loads(luge("slowest", "--json", "request").stdout)["calls"][0]
    assert slow["duration_ns"] >= 0.99 * stalled_ns(trace)


def test_allocations_go_to_the_call_that_made_them(ticks):
    trace = record(ticks, "allocates", options=[*COARSE, "--alloc"])
    assert_counts(trace)
    rows = json.loads(luge("report", "--alloc", "--json").stdout)["allocations"]
    assert [row["bytes"] for row in rows if row["name"] == "allocate"] == [1000 * 1000]


@pytest.mark.native("under qemu a coarse event is no cheaper")
@pytest.mark.parametrize("mode", [[], ["--ring", "64M"]], ids=["file", "ring"])
def test_the_budget_makes_a_function_coarse_before_it_unpatches_it(ticks, mode):
    # Exact events then take a tenth of the CPU time, and coarse ones far less.
    trace = record_at_event_cost(400_000, ticks, "moderate", options=["--budget", "8%", *mode],
                                 coarse_share=0.5)
    assert_counts(trace)
    assert trace.row("parse")["coarse"] and not trace.row("parse")["throttled"]


def test_the_budget_unpatches_a_function_if_coarse_events_are_no_cheaper(ticks):
    trace = record_at_event_cost(400_000, ticks, "moderate", options=["--budget", "8%"],
                                 coarse_share=1)
    assert trace.row("parse")["throttled"]


@pytest.mark.native("under qemu a coarse event is no cheaper")
def test_the_budget_finds_coarse_events_cheaper(ticks):
    shares = []
    for _ in range(5):
        record(ticks, "allocates", options=["--budget", "8%"])
        shares.append(measured_coarse_share())
    # The probe takes microseconds, so any one can be disturbed.
    assert 0 < min(shares) < 1


@pytest.mark.parametrize("budget, ms", [("50%", 1), ("10%", 2), ("5%", 4), ("0.1%", 10)])
def test_a_small_budget_has_fewer_ticks(ticks, budget, ms):
    record(ticks, "allocates", options=["--budget", budget])
    assert header_field("resolution_ns") == ms * 1_000_000


@pytest.mark.parametrize("threshold, ms", [("50ms", 4), ("6ms", 3), ("200us", 1)])
def test_the_budget_ticks_often_enough_for_when(ticks, threshold, ms):
    record(ticks, "allocates", options=["--budget", "5%", "--when", f"allocate>{threshold}"])
    assert header_field("resolution_ns") == ms * 1_000_000
