"""What the timeline draws apart: waiting, coarse times, missing history and matches."""
import json
import re

import pytest

from harness import build, luge, record
from tabs import FIRST_ROW, FLAME, ROW, TIMELINE
from viewing import PAUSE, crowd, flight, naps, server, shared_trace

STRIP = FIRST_ROW - 3
COARSE = 256


def events_in(trace, thread, gap):
    window = ["--from", f"{gap['start'] + 1}ns", "--to", f"{gap['end'] - 1}ns"]
    done = luge("report", "--json", "--thread", thread["tid"], *window, trace.path)
    return json.loads(done.stdout)["events"]


def test_waiting_is_drawn_apart_from_running(any_tab):
    tab = any_tab
    tab.view(naps())
    blocked = tab("evaluate", "theme.blocked")
    assert "blocked" in tab.texts("#legend span")
    for name, waits in ("nap", True), ("spin", False):
        tab("click", f"tr:has(span[title={name}]) td button")
        call, view = tab("evaluate", "[state.pin, state.zoom]")
        left, right = ((call[end] - view["from"]) / (view["to"] - view["from"])
                       for end in ("start", "end"))
        pixels = tab.colours(TIMELINE, STRIP, left + 0.01, right - 0.01).get(blocked, 0)
        # A spinning thread too can block for a moment, on a page.
        assert pixels > 0 if waits else pixels < 100
        if waits:
            assert "Blocked" in tab.facts("#pin")
            assert len(tab.colours(TIMELINE, tab.row_of_pin() - 7, 0.5, 0.9)) > 1
    hatched = len(tab.colours(FLAME, ROW + 2, 0.9, 0.98))
    tab("selectOption", "#flame-metric", "CPU time")
    assert hatched > len(tab.colours(FLAME, ROW + 2, 0.9, 0.98)) == 1


def test_coarse_times_are_drawn_apart_from_exact_ones(tab):
    trace = shared_trace(build("viewing/server.cpp", "-g"), 6, options=(
        "--resolution=100us", "--when=http::handle>1h", "--waits=0"))
    tab.view(trace)
    assert tab.texts("#legend span") == ["coarse times"]
    tab("mouse.move", 5, 5)
    calls = [call for call in tab.slices(0) if call["duration"] > 1000 and call["name"] != PAUSE]
    for is_coarse in True, False:
        call = next(call for call in calls if bool(call["flags"] & COARSE) == is_coarse)
        tab("evaluate", f"timeline.visit({json.dumps(call)})")
        assert call["name"] != "http::handle(unsigned int)" or not is_coarse
        assert ("coarse" in tab.facts("#pin")["Duration"]) == is_coarse
        assert len(tab.colours(TIMELINE, tab.row_of_pin() + 6, 0.5, 0.7)) == 1 + is_coarse


def test_history_that_a_ring_overwrote_is_shaded(any_tab, served):
    tab = any_tab
    tab.view(crowd("rare", 40000, "--ring=256K"), served=served)
    assert tab.tooltip(TIMELINE, 0.02, FIRST_ROW + ROW / 2) == "No history"
    assert len(tab.colours(TIMELINE, FIRST_ROW + 4, 0.005, 0.04)) > 1
    assert "no history" in tab.texts("#legend span")
    tab.view(server("--ring=8M"), served=served)
    assert "no history" not in tab.texts("#legend span")


def test_every_stretch_without_history_is_shaded(tab):
    trace = flight()
    tab.view(trace)
    for thread in tab("evaluate", "trace.threads"):
        dump = luge("dump", "--thread", thread["tid"], trace.path).stdout
        starts = [int(time.replace(".", "")) for time in re.findall(r"(\S+) +\* gap of", dump)]
        if "entered earlier" in re.search(r"\d +> .*", dump)[0]:
            starts.insert(0, 0)
        assert starts and [gap["start"] for gap in thread["gaps"]] == starts
        assert not any(events_in(trace, thread, gap) for gap in thread["gaps"])


def test_the_end_of_a_full_file_is_shaded(tab):
    trace = record(build("viewing/server.cpp", "-g"), 600, options=["--max-size=1M"])
    assert trace.report["lost"]
    tab.view(trace)
    for thread in tab("evaluate", "trace.threads"):
        gap, = thread["gaps"]
        assert gap["end"] >= tab("evaluate", "trace.to_ns")
        assert events_in(trace, thread, gap) == 0


@pytest.mark.parametrize("folded", [False, True])
def test_search_shows_matches_that_are_merged_or_folded(tab, served, folded):
    tab.view(crowd("rare", 40000), served=served)
    if folded:
        tab("mouse.click", *tab.point(TIMELINE, 0.5, FIRST_ROW - 12))
    tab("fill", "#search", "needle")
    colour = tab("evaluate", "theme.palette[trace.functions.find(f => f.name === 'needle').colour]")
    y = FIRST_ROW + (6 if folded else 9) * ROW + 4
    assert 0 < tab.colours(TIMELINE, y)[colour] <= 20


@pytest.mark.parametrize("query, count", [
    ("read_from_disk ", 1), ("  http::", 4), ("http::*", 4), ("*::re?d*", 2), ("*_disk", 1),
    ("re[an]d*", 2), ("serve(char const*", 1), ("/^HTTP::(parse|render)/", 2), ("/disk/i", 1),
    ("*a" * 30 + "*z", 0)])
def test_search_takes_what_people_type(tab, query, count):
    tab.view(server())
    tab("fill", "#search", query)
    assert len(tab.texts("td.name")) == count
    assert tab.text("#search-problem") == ("" if count else "No function matches.")


def test_search_names_a_bad_expression(any_tab):
    tab = any_tab
    tab.view(server())
    names = tab.texts("td.name")
    tab("fill", "#search", "/parse(/")
    assert tab.text("#search-problem").startswith("Not a valid regular expression: ")
    assert tab.texts("td.name") == names
