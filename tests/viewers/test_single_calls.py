"""Finding one call: from the table, the histogram, the lists and the timeline."""
import collections
import json
import re

import pytest

from harness import build, luge
from tabs import DISK, FIRST_ROW, ROW, TIMELINE
from viewing import PAUSE, crowd, export, flight, report_of, server, shape, shared_trace

HANDLE = "http::handle(unsigned int)"


def pin(tab):
    return tab("evaluate", "state.pin")


def test_max_reads_the_same_in_the_table_and_the_timeline(any_tab, served):
    tab, trace = any_tab, crowd("rare", 40000)
    tab.view(trace, served=served)
    assert tab("evaluate", "source.whole.merged")
    for name, row in report_of(trace).items():
        tab("click", f"tr:has(span[title={name}]) td button")
        assert tab.text("#pin h2") == name
        assert tab.facts("#pin")["Duration"] == tab.table()[name]["Max"] == tab.time(row["max_ns"])
        assert tab.tooltip(TIMELINE, 0.5, tab.row_of_pin()) == name
        assert tab.facts("#tooltip")["Duration"] == tab.time(row["max_ns"])
        if name == "main":
            paused = pin(tab)["end"] - pin(tab)["start"] - row["max_ns"]
            assert 0 < paused <= trace.report["paused_ns"]
            assert tab.facts("#pin")["Left out"].startswith(tab.time(paused))


def test_a_server_zooms_to_any_call(any_tab):
    tab, trace = any_tab, crowd("rare", 40000)
    tab.view(trace, served=True)
    tab("mouse.move", *tab.point(TIMELINE, 0.37, FIRST_ROW + 9.5 * ROW))
    while tab("evaluate", "!state.zoom || state.zoom.to - state.zoom.from > 800"):
        tab("mouse.wheel", 0, -500)
    assert tab.text("#timeline-merged") == ""
    zoom = tab("evaluate", "state.window")
    shown = tab("evaluate", f"""source.excerpt(state.window, 1000).then(excerpt =>
        excerpt.track(0).rows.flatMap(row => Array.from(row.start).flatMap((start, at) =>
            start >= {zoom['from']} && start <= {zoom['to']}
                ? [[functionOf(row.fn[at]).name, row.calls[at]]] : [])))""")
    assert {calls for _, calls in shown} <= {1}
    assert collections.Counter(name for name, _ in shown if name != PAUSE) == {
        name: row["calls"] for name, row in report_of(trace, *tab.flags()).items() if row["calls"]}
    assert tab.tooltip(TIMELINE, 0.5, FIRST_ROW + ROW / 2) == "main"
    assert tab.facts("#tooltip")["Duration"] == tab.time(trace.row("main")["max_ns"])


def test_a_merged_slice_is_named_for_what_took_most_of_it(tab):
    trace = crowd("votes", 400000)
    tab.view(trace)
    merged = tab("evaluate", """(row => Array.from(row.start).flatMap((start, at) =>
        row.calls[at] > 1 && at % 97 === 0
            ? [[start, row.end[at], row.calls[at], functionOf(row.fn[at]).name]] : []
        ))(source.whole.row(0, 1))""")
    assert len(merged) > 100
    profile = json.loads(export("speedscope", trace).read_text())
    names = [frame["name"] for frame in profile["shared"]["frames"]]
    calls, stack, paused = [], [], 0
    for event in profile["profiles"][0]["events"]:
        if event["type"] == "O":
            stack.append((event["at"], paused))
            continue
        start, paused_before = stack.pop()
        name = names[event["frame"]]
        if len(stack) == 1:
            calls.append((start, event["at"], name, event["at"] - start - paused + paused_before))
        paused += event["at"] - start if name == PAUSE else 0
    at = 0
    for start, end, count, label in merged:
        while calls[at][0] < start:
            at += 1
        times = collections.Counter()
        for _, _, name, ns in calls[at:at + count]:
            times[name] += ns
        assert calls[at + count - 1][1] == end
        assert times[label] == max(times.values()), (start, times)


def test_a_function_shows_its_callers_and_callees(any_tab, served):
    tab, trace = any_tab, server()
    tab.view(trace, served=served)
    tab.drag("#minimap", 0.02, 0.8)
    for name in "store::compute(unsigned int)", *(n for n in tab.table() if "::search" in n):
        tab.select(name)
        for relation in "callers", "callees":
            rows = json.loads(luge("report", "--json", f"--{relation}", name, *tab.flags(),
                                   trace.path).stdout)[relation]
            assert tab.texts(f"#{relation} button > span:last-of-type") == [
                f"{row['calls']:,}× · {tab.time(row['total_ns'])}" for row in rows]
    tab("click", "#callers li:has-text('fetch') button")
    assert tab.text("#function h2") == "store::fetch(unsigned int)"


def test_next_and_previous_visit_every_call_in_order(any_tab, served):
    tab, trace = any_tab, server()
    tab.view(trace, served=served)
    tab.select(HANDLE)
    visited = []
    for _ in range(trace.calls(HANDLE)):
        tab("click", "#next")
        visited.append(pin(tab))
    slowest = json.loads(luge("slowest", "--json", "-n", 100, HANDLE, trace.path).stdout)["calls"]
    assert [call["start"] for call in visited] == sorted(call["start_ns"] for call in slowest)
    tab("click", "#next")
    assert pin(tab) == visited[-1] and tab.text("#find-status") == "There is no later such call."
    tab("click", "#previous")
    assert pin(tab) == visited[-2]


def test_a_server_finds_rare_calls_among_millions(tab):
    trace = crowd("rare", 40000)
    tab.view(trace, served=True)
    tab.select("needle")
    starts = []
    for key in "nnnnnppp":
        tab.press(key)
        starts.append(pin(tab)["start"])
    slowest = json.loads(luge("slowest", "--json", "needle", "-n", 9, trace.path).stdout)["calls"]
    a, b, c, d = sorted(call["start_ns"] for call in slowest)
    assert starts == [a, b, c, d, d, c, b, a]


def test_the_histogram_leads_to_its_calls(any_tab, served):
    tab, trace = any_tab, server()
    tab.view(trace, served=served)
    tab.select(HANDLE)
    titles = tab("evaluate", "Array.from(histogram.children, bar => bar.title)")
    counts = [int(title.split()[0]) for title in titles]
    assert sum(counts) == trace.calls(HANDLE)
    slowest = json.loads(luge("slowest", "--json", "-n", 100, HANDLE, trace.path).stdout)["calls"]
    for bar, calls in (len(counts), slowest[:counts[-1]]), (1, slowest[-counts[0]:]):
        tab("click", f"#histogram button:nth-child({bar})")
        for start in sorted(call["start_ns"] for call in calls):
            assert pin(tab)["start"] == start
            tab("click", "#next")
        assert "no later" in tab.text("#find-status")


def test_a_flight_recording_opens_on_its_incidents(any_tab, served):
    tab, trace = any_tab, flight()
    tab.view(trace, served=served)
    assert tab("isVisible", "#incidents li")
    listed = json.loads(luge("slowest", "--json", "-n", 1000, HANDLE, trace.path).stdout)["calls"]
    listed = [call for call in listed if call.get("when")]
    assert 0 < len(listed) == int(tab.text("[data-side=incidents]").split()[1])
    tab("evaluate", "incidents.scrollTop = 1e9")
    assert set(tab.texts("#incidents .what")) == {HANDLE}
    call = next(call for call in listed if call["when"]["history"] == "whole"
                and call["values"].get("request", 0) % 13 == 5)
    line = [text.endswith(f"({call['tid']}) · request = {call['values']['request']}")
            for text in tab.texts("#incidents li")].index(True)
    tab("click", f"#incidents li:nth-child({line + 1}) button")
    facts = tab.facts("#pin")
    assert tab.text("#pin h2") == HANDLE
    assert facts["Values"] == f"request = {call['values']['request']}"
    assert facts["Duration"] == tab.time(call["duration_ns"])
    assert facts["Duration"] in tab.text("#incidents [aria-current]")
    assert facts["Where"] == f"server.cpp:{trace.row(HANDLE)['line']}"
    own = report_of(trace, *tab.flags(), "--thread", call["tid"])
    assert own[HANDLE]["calls"] == 1
    assert facts["Blocked"].startswith(tab.time(sum(row["blocked_ns"] for row in own.values())))
    if own[DISK]["total_ns"] > call["duration_ns"] / 2:
        assert tab.texts("#pin .what")[-2:] == [DISK, "nanosleep"]


def test_an_incident_without_history_shows_its_own_thread(tab):
    tab.view(flight())
    tab("evaluate", "incidents.scrollTop = 1e9")
    lines = {re.search(r"\((\d+)\)", text)[1]: at for at, text in enumerate(tab.texts(
        "#incidents small")) if "is gone" in text}
    assert lines
    for tid, at in lines.items():
        tab("click", f"#incidents li:nth-child({at + 1}) button")
        assert tab("evaluate", f"""(({{ top }}, {{ frame }}) => top >= frame.scrollTop
            && top < frame.scrollTop + frame.clientHeight
            )(timeline.tracks.tracks.find(track => track.thread.tid === {tid}),
              timeline.surface)""")


def test_a_click_on_a_merged_slice_of_a_server_pins_a_call_in_it(tab):
    tab.view(crowd("rare", 40000), served=True)
    merged = [each for each in tab.slices(0) if each["depth"] == 9 and each["calls"] > 1]
    middle, run = merged[len(merged) // 2], tab("evaluate", "wholeRun")
    fraction = ((middle["start"] + middle["end"]) / 2 - run["from"]) / (run["to"] - run["from"])
    tab("mouse.click", *tab.point(TIMELINE, fraction, FIRST_ROW + 9.5 * ROW))
    assert tab.text("#pin h2") in {"first", "second", "spike", "third", "needle", PAUSE}
    tab.press("ArrowUp")
    assert tab.text("#pin h2") == "descend"


def test_coarse_calls_that_share_a_time_are_visited_one_by_one(tab, served):
    trace = crowd("rare", 3, "--resolution=10ms")
    tab.view(trace, served=served)
    tab.select("spike")
    visited = set()
    for _ in range(12):
        tab.press("n")
        visited.add(json.dumps(pin(tab)))
    assert len(visited) == trace.calls("spike") == 12
    tab.press("n")
    assert "no later" in tab.text("#find-status")
    tab("focus", "#timeline .scroller")
    names = []
    while len(names) < 4:
        tab.press("ArrowLeft")
        names += [name for name in tab.texts("#pin h2") if name != PAUSE]
    assert names == ["second", "first", "third", "spike"]


def test_a_call_that_was_suspended_has_its_whole_length(tab, served):
    trace = shared_trace(build("viewing/suspended.c"))
    tab.view(trace, served=served)
    assert tab("evaluate", "source.whole.merged")
    tab("click", "tr:has(span[title=task]) td button")
    assert tab.facts("#pin")["Duration"].startswith(tab.time(trace.row("task")["max_ns"]))


def test_a_bar_of_calls_that_the_window_cuts_says_so(tab, served):
    trace = server()
    tab.view(trace, served=served)
    tab("click", "tr:has-text('read_from_disk') td button")
    tab("evaluate", f"location.hash = 'window={pin(tab)['start'] - 1}-{pin(tab)['start'] + 999}'")
    tab.select(DISK)
    tab("click", "#histogram button:enabled")
    assert "the window cuts" in tab.text("#find-status")


def test_threads_that_are_not_alive_in_the_window_take_no_room(tab):
    tab.view(shape("threads", 300))
    tab("click", "tr:has(span[title=run_thread]) td button")
    assert tab("evaluate", "timeline.tracks.tracks.filter(track => !track.isHidden).length") < 30
    assert tab.tooltip(TIMELINE, 0.5, tab.row_of_pin()) == "run_thread"


def test_a_narrow_page_scrolls_to_what_was_asked_for(tab):
    tab.view(server())
    with tab.sized(400, 700):
        tab("click", "tr:has-text('read_from_disk') td button")
        assert -1 <= tab.box("#timeline")["top"] < 300


def test_a_click_pins_a_call(any_tab):
    tab = any_tab
    tab.view(server())
    tab("mouse.click", *tab.point(TIMELINE, 0.5, FIRST_ROW + ROW / 2))
    tab("mouse.move", 5, 5)
    assert tab.text("#pin h2") == tab.text("#function h2") == "main"
    assert re.fullmatch(r"server\.cpp:\d+", tab.facts("#pin")["Where"])
    tab("click", "#pin >> text=Unpin")
    assert not tab("isVisible", "#pin")


@pytest.mark.parametrize("count", [3000, 100000])
def test_marks_can_be_searched_and_go_past_500(tab, served, count):
    tab.view(crowd("marks", count), served=served)
    tab("click", "[data-side=marks]")
    for _ in range(3):
        tab("evaluate", "document.getElementById('marks').scrollTop = 1e9")
    assert len(tab.texts("#marks li")) > 500
    wanted = f"request {count // 2 + (served or count == 3000)};"
    tab("fill", "#mark-search", f" {wanted.upper()} ")
    assert tab.texts("#marks .what") == [wanted]
    assert tab.text("#marks-status").startswith("1 of ")
    tab("click", "#marks li button")
    assert tab.tooltip(TIMELINE, 0.5, FIRST_ROW - 10) == wanted
