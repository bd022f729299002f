"""`waits`: self time splits into running, blocked and preempted, as the program's clocks say."""
import json
import re

import pytest
from harness import build, luge, record
from pytest import approx
from slow import node_named, nodes_of, slowest

MODES = {"file": [], "ring": ["--ring", "64M"], "profile": ["--profile"],
         "coarse": ["--resolution", "100us"],
         "coarse profile": ["--profile", "--resolution", "100us"]}
every_mode = pytest.mark.parametrize("mode", MODES.values(), ids=MODES)
MS = 1_000_000


@pytest.fixture
def waits():
    return build("recording/waits.c")


def judged(trace, name):
    """The time off the CPU and on it."""
    wall, cpu = map(int, re.search(rf"^{name} (\d+) (\d+)", trace.stdout, re.M).groups())
    return wall - cpu, cpu


def waited(row):
    return row["blocked_ns"] + row["preempted_ns"]


def steady(waits, *words, options):
    """With a late tick, coarse time goes to the wrong call, and the report says so."""
    for _ in range(50):
        trace = record(waits, *words, options=options)
        if trace.report.get("longest_late_ns", 0) < MS / 2:
            return trace
    pytest.fail("the ticks were late in every run")


@every_mode
def test_a_wait_of_a_millisecond_is_within_five_percent(waits, mode):
    trace = steady(waits, "naps", options=mode)
    nap, spin = trace.row("nap"), trace.row("spin")
    assert waited(nap) == approx(judged(trace, "nap")[0], rel=0.05)
    assert nap["blocked_ns"] >= 0.95 * 20 * MS
    assert spin["blocked_ns"] <= 0.05 * 20 * MS
    for row in trace.report["functions"]:
        assert row["cpu_ns"] + waited(row) == row["self_ns"]


def test_waits_with_the_monotonic_clock(waits):
    trace = record(waits, "naps", env={"LUGE_CLOCK": "monotonic"})
    assert waited(trace.row("nap")) == approx(judged(trace, "nap")[0], rel=0.05)


@every_mode
def test_a_rival_on_the_same_cpu_is_preemption_and_a_sleep_beside_it_is_blocking(waits, mode):
    trace = record(waits, "rival long", options=mode)
    off, cpu = judged(trace, "spin")
    assert off > 10 * MS
    # Coarse time can go astray while the rival keeps the ticker waiting, but not the sums.
    rows = [trace.row("spin")] if "100us" not in mode else trace.report["functions"]
    assert sum(row["preempted_ns"] for row in rows) >= 0.95 * off
    if "100us" not in mode:
        assert rows[0]["preempted_ns"] == approx(off, rel=0.05)
        assert rows[0]["cpu_ns"] == approx(cpu, rel=0.05) and rows[0]["blocked_ns"] < MS
        assert trace.row("nap")["blocked_ns"] >= 0.95 * 30 * MS


def test_blocking_and_preemption_between_the_same_two_events_are_split_by_an_estimate(waits):
    trace = record(waits, "rival mixed")
    both = trace.row("both")
    assert waited(both) == approx(judged(trace, "both")[0], rel=0.05)
    assert both["blocked_ns"] >= 0.6 * 100 * MS and both["preempted_ns"] > 10 * MS
    assert trace.report["estimated_preempted_ns"] == both["preempted_ns"]
    assert "about" in luge("dump").stdout


@pytest.mark.parametrize("mode", [[], ["--profile"]], ids=["file", "profile"])
def test_short_waits_are_placed_or_else_owned_up_to(waits, mode):
    """A nap is shorter than the longest period between two measurements, and longer than the period
    that follows a nap, whether or not the kernel adds its timer slack."""
    trace = record(waits, "brief", 60_000, options=mode)
    off = judged(trace, "nap")[0]
    assert waited(trace.row("nap")) + trace.report["unplaced_wait_ns"] >= 0.9 * off
    assert waited(trace.row("nap")) >= 0.7 * off
    assert trace.row("spin")["blocked_ns"] <= 0.1 * off


def test_waits_can_be_turned_off(waits):
    trace = record(waits, "naps", options=["--waits=0"])
    assert not trace.report["waits"]
    assert trace.row("nap")["cpu_ns"] == trace.row("nap")["self_ns"]
    assert "Blocked" not in luge("report").stdout
    assert "recorded without waits" in luge("report", "--sort", "cpu").stderr


def test_threads_that_sleep_to_the_end_are_blocked_and_do_not_lead_by_cpu(waits):
    trace = record(waits, "idle long")
    assert trace.report["functions"][0]["name"] == "idle"
    assert waited(trace.row("idle")) >= 0.95 * trace.row("idle")["self_ns"]
    assert trace.row("idle")["blocked_ns"] >= 0.95 * 3 * 90 * MS
    by_cpu = json.loads(luge("report", "--json", "--sort", "cpu").stdout)["functions"]
    assert by_cpu[0]["name"] == "spin"
    assert re.search(r"Running +Blocked.*\n.* spin", luge("report", "--sort", "cpu").stdout)
    assert re.search(r"Function\n.* serve\n.*spin", luge("report", "--tree", "-s", "cpu").stdout)


def test_idle_threads_do_not_crowd_what_went_on_meanwhile(waits):
    record(waits, "idle toil long")
    text = luge("slowest", "serve").stdout
    assert re.findall(r"meanwhile .* in (\w+)", text) == ["toil"]
    assert "3 other threads were idle" in text
    [call] = slowest("serve")
    assert [other["idle"] for other in call["other_threads"]] == [False, True, True, True]


@pytest.mark.parametrize("mode", [[], ["--when", "serve>50ms"]], ids=["file", "when"])
def test_slowest_shows_the_split(waits, mode):
    record(waits, "long", options=mode)
    nodes = {node["name"]: node for node in nodes_of(slowest("serve")[0])}
    assert nodes["nap"]["blocked_ns"] >= 0.95 * 30 * MS
    assert all(node["cpu_ns"] + waited(node) == node["self_ns"] for node in nodes.values())
    assert re.search(r"^#1 .* ms blocked.*\n.*Blocked", luge("slowest", "serve").stdout, re.M)


def test_selectors_keep_the_sums(waits):
    record(waits, "long")
    nap = node_named(slowest("serve")[0], "nap")

    def rows(*flags):
        report = json.loads(luge("report", "--json", *flags).stdout)
        return {row["name"]: row for row in report["functions"]}

    start = nap["start_ns"] + 10 * MS
    window = rows("--from", f"{start}ns", "--to", f"{start + 5 * MS}ns")
    assert waited(window["nap"]) == window["nap"]["self_ns"] == 5 * MS
    longer = rows("--min-duration", f"{nap['duration_ns'] + 1}ns")
    assert "nap" not in longer and longer["serve"]["blocked_ns"] >= nap["blocked_ns"]


def test_a_diff_by_cpu_passes_where_only_the_waiting_has_grown(waits):
    record(waits, "naps", MS, output="old")
    record(waits, "naps", 10 * MS, output="new")
    limit = ["--threshold", "50ms", "old", "new"]
    assert "most of all nap" in luge("diff", *limit, status=1).stderr
    assert "Old cpu" in luge("diff", "--by", "cpu", *limit).stdout


def test_exports_by_cpu_leave_the_waiting_out(waits):
    trace = record(waits, "long")
    lines = luge("export", "-f", "folded", "--cpu").stdout.splitlines()
    folded = dict(line.split() for line in lines)
    assert int(folded["serve;nap"]) == trace.row("nap")["cpu_ns"]
    assert "CPU time" in luge("export", "-f", "flamegraph", "--cpu").stdout
    assert "--cpu is for pprof" in luge("export", "-f", "chrome", "--cpu", status=2).stderr


def test_a_forked_child_measures_from_its_own_start():
    trace = record(build("recording/libc_calls.c"), "children")
    assert trace.row("in_child")["blocked_ns"] >= 0.95 * 5 * MS
    assert trace.row("in_child")["blocked_ns"] <= trace.row("in_child")["self_ns"]
