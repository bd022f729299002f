"""The panels of the page, and the SVG flame graph."""
import json
import re

import pytest

from harness import luge
from tabs import DISK, FIRST_ROW, FLAME, ROW, TIMELINE
from viewing import (HOSTILE, HOSTILE_VALUE, PAUSE, column, crowd, export, hostile, naps, server,
                     shape, valued)


def test_table_agrees_with_the_report_and_sorts(any_tab):
    tab = any_tab
    trace = server()
    tab.view(trace)

    def names():
        return tab("evaluate", "Array.from(document.querySelectorAll('td.name > span'), "
                   "name => name.title)")

    def counts():
        return [int(text.replace(",", "")) for text in tab.texts("td:nth-child(2)")]

    assert dict(zip(names(), counts())) == column(trace, "calls")
    self_times = [column(trace, "self_ns").get(name, 0) for name in names()]
    assert self_times == sorted(self_times, reverse=True)
    tab("click", "th:has-text('Calls') button")
    assert counts() == sorted(counts(), reverse=True)
    tab("click", "th:has-text('Calls') button")
    assert counts() == sorted(counts())


def test_search_reaches_every_panel(tab):
    trace = server()
    tab.view(trace)
    before = tab.picture(FLAME), tab.picture(TIMELINE)
    tab("fill", "#search", "READ_FROM_DISK(")
    assert tab.texts("td.name") == [DISK]
    share = 100 * trace.row(DISK)["total_ns"] / sum(column(trace, "self_ns").values())
    assert f"({share:.1f}%)" in tab.text("#flame-status")
    assert tab.picture(FLAME) != before[0] and tab.picture(TIMELINE) != before[1]
    tab("fill", "#search", "/^http::(parse|render)/")
    assert len(tab.texts("td.name")) == 2
    tab("keyboard.press", "Escape")
    assert tab.picture(FLAME) == before[0]


def test_flame_graph_zooms(tab):
    tab.view(hostile())
    name = tab.tooltip(FLAME, 0.01, 2.5 * ROW)
    assert name in HOSTILE.values()
    tab("mouse.click", *tab.point(FLAME, 0.01, 2.5 * ROW))
    assert tab.tooltip(FLAME, 0.99, 2.5 * ROW) == name
    tab("click", "#flame-reset")
    assert tab("isDisabled", "#flame-reset")


def test_timeline_zooms_pans_and_tells_of_calls(tab):
    tab.view(server())
    assert tab.tooltip(TIMELINE, 0.5, FIRST_ROW + ROW / 2) == "main"
    whole = tab.text("#timeline-range")
    tab("mouse.wheel", 0, -600)
    tab("waitForSelector", "#timeline-reset:enabled")
    span, start_time = tab.text("#timeline-range").split(" from ")
    assert span != whole
    tab("mouse.down")
    tab("mouse.move", *tab.point(TIMELINE, 0.1, FIRST_ROW + ROW / 2))
    tab("mouse.up")
    assert tab.text("#timeline-range").startswith(f"{span} from ")
    assert not tab.text("#timeline-range").endswith(f" {start_time}")
    tab("keyboard.press", "0")
    assert tab.text("#timeline-range") == whole


def test_max_leads_to_the_slowest_call(tab):
    tab.view(server(), "--thread", "worker-1")
    tab("click", "tr:has-text('read_from_disk') td button")
    assert tab.tooltip(TIMELINE, 0.5, FIRST_ROW + 3.5 * ROW) == DISK


def test_page_shows_hostile_names_and_marks_as_text(tab, served):
    tab.view(hostile(), served=served)
    for name in HOSTILE.values():
        tab("click", f"td.name >> nth={tab.texts('td.name').index(name)}")
        assert tab.text("#function h2") == name
    assert set(tab.texts("td.name")) == {"main", *HOSTILE.values()}
    assert tab.texts("#marks .what") == list(HOSTILE.values())
    assert "alert(1)" in tab("title")
    tab("click", "[data-side=marks]")
    tab("click", "#marks li button")
    assert tab.tooltip(TIMELINE, 0.5, FIRST_ROW - 10) in HOSTILE.values()
    assert tab.texts("img") == [] and len(tab.texts("script")) == 2


def test_page_shows_values_as_text(tab):
    tab.view(valued())
    tab("click", "tr:has(span[title=text]) td button")
    assert tab.tooltip(TIMELINE, 0.5, FIRST_ROW + 1.5 * ROW) == "text"
    assert f'key = "{HOSTILE_VALUE}"' in tab.text("#tooltip")
    assert tab.texts("img") == [] and len(tab.texts("script")) == 2


def test_flame_graph_can_leave_waiting_out(tab):
    def names():
        return {tab.tooltip(FLAME, fraction, 2.5 * ROW) for fraction in (0.2, 0.8)}

    tab.view(naps())
    assert names() == {"nap", "spin"}
    tab("selectOption", "#flame-metric", "CPU time")
    assert names() == {"spin"}


def test_merged_timeline_keeps_every_call_inside_its_caller(tab):
    trace = shape("wide", 400000)
    tab.view(trace)
    assert "are merged" in tab.text("#timeline-merged")
    calls, strays = tab("evaluate", """(() => {
        const { rows } = source.whole.track(0);
        let calls = 0, strays = 0;
        rows.forEach((row, depth) => row.start.forEach((start, at) => {
            const above = rows[depth - 1] ?? row;
            calls += row.calls[at];
            strays += !(above.start[firstIndex(above.end, row.end[at])] <= start);
        }));
        return [calls, strays];
    })()""")
    events = export("speedscope", trace).read_text()
    shared = json.loads(events[events.rindex('{"frames"'):-2])
    pause = [frame["name"] for frame in shared["frames"]].index(PAUSE)
    assert calls == sum(trace.counts().values()) + events.count(f'"O","frame":{pause},')
    assert strays == 0


def test_profile_has_a_page_without_a_timeline(tab, served):
    trace = server("--profile")
    tab.view(trace, served=served)
    tab.select(DISK)
    assert tab.texts("#callers .what") == ["store::fetch(unsigned int)"]
    assert {name: row["total_ns"] for name, row in tab.figures().items()} == column(
        trace, "total_ns")
    assert not tab("isVisible", "#timeline")
    assert tab.tooltip(FLAME, 0.5, ROW / 2) == "all"
    assert DISK in tab.texts("td.name")


def test_page_weighs_allocations(tab):
    tab.view(shape("heap", 50, "--alloc"), "--alloc")
    assert tab.text("#flame-status") == "63.5 KiB"
    assert tab.tooltip(FLAME, 0.9, 3.5 * ROW) == "borrow"
    tab("selectOption", "#flame-metric", "Bytes never freed")
    assert tab.tooltip(FLAME, 0.9, 3.5 * ROW) == "keep"


def test_theme_follows_the_system_and_the_button(tab):
    def background():
        return tab("evaluate", "getComputedStyle(document.body).backgroundColor")

    tab.view(server())
    light = background(), tab.picture(FLAME)
    tab("emulateMedia", {"colorScheme": "dark"})
    assert background() != light[0]
    tab("click", "#theme")
    assert (background(), tab.picture(FLAME)) == light
    tab("emulateMedia", {"colorScheme": "light"})


def test_svg_zooms_and_searches(tab):
    trace = hostile()
    tab("goto", export("flamegraph", trace, name="flame.svg").as_uri())
    assert set(tab.texts("#frames text")) == {"all", "main", *HOSTILE.values()}
    whole, frame = "#frames svg:nth-child(1) rect", "#frames svg:nth-child(3) rect"
    assert tab.box(frame)["width"] < tab.box(whole)["width"] - 1
    tab("mouse.click", *tab.point(frame, 0.5, 5))
    assert tab.box(frame)["width"] == pytest.approx(tab.box(whole)["width"])
    assert tab.text("#details").endswith("1 call)")
    tab("click", "#reset")
    assert tab.box(frame)["width"] < tab.box(whole)["width"] - 1

    tab("focus", "#search")
    tab("keyboard.type", "<img")
    times = column(trace, "self_ns")
    share = 100 * times["<img src=x onerror=alert(2)>]]>&amp;"] / sum(times.values())
    assert f"({share:.1f}%)" in tab.text("#matched")
    assert len(tab.texts("#frames .dimmed")) == len(HOSTILE)


@pytest.mark.parametrize("width", [1400, 900, 400])
def test_allocation_columns_are_on_the_overview_at_any_width(tab, width):
    trace = shape("heap", 50, "--alloc")
    tab.view(trace)
    with tab.sized(width, 900):
        table = tab.table()
        report = json.loads(luge("report", "--alloc", "--json", trace.path).stdout)
        for row in report["allocations"]:
            expected = {"Allocated": row["bytes"], "Peak": row["peak_bytes"],
                        "Never freed": row["live_bytes"]}
            for heading, size in expected.items():
                shown = tab("evaluate", f"formatValue({size}, 'bytes')")
                assert table[row["name"]][heading] == shown
            assert table[row["name"]]["Allocations"] == str(row["count"])
        assert table["keep"]["Never freed"] == "48.8 KiB" and table["borrow"]["Peak"] == "300 B"
        last = "th:has-text('Never freed')"
        if width == 1400:
            assert tab("evaluate", """Array.from(document.querySelectorAll("th")).find(
                th => th.textContent === "Never freed").getBoundingClientRect().right""") < tab.box(
                    "#functions")["right"]
        tab("click", f"{last} button")
        assert tab.texts("td.name")[0].endswith("keep")
        assert tab("evaluate", "document.documentElement.scrollWidth") <= width


def test_svg_shows_all_of_what_matched_when_narrow(tab):
    tab("goto", export("flamegraph", server(), name="flame.svg").as_uri())
    with tab.sized(600, 600):
        tab("mouse.click", *tab.point("#frames svg:nth-child(3) rect", 0.5, 5))
        tab("fill", "#search", "store::")
        assert re.fullmatch(r"matched: .* \(\d+\.\d%\)", tab.text("#matched"))
        assert tab("evaluate", "matched.scrollWidth <= matched.clientWidth")
        frame = tab.box("foreignObject")
        for part in "#matched", "#reset", "#search":
            box = tab.box(part)
            assert frame["left"] <= box["left"] and box["right"] <= frame["right"] + 1
            assert box["bottom"] <= frame["bottom"] + 1


def test_matched_counts_paths_that_are_too_small_to_draw(tab):
    trace = crowd("paths", 1)
    share = 100 * trace.row("needle")["total_ns"] / sum(column(trace, "self_ns").values())
    tab("goto", export("flamegraph", trace, name="flame.svg").as_uri())
    assert "left out" in tab.texts("text")[1]
    tab("fill", "#search", "needle")
    assert f"({share:.1f}%)" in tab.text("#matched")
    tab.view(trace)
    tab("fill", "#search", "needle")
    assert f"({share:.1f}%)" in tab.text("#flame-status")
