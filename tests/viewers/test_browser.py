"""The page and the SVG flame graph, driven in Chromium. Any error, dialog or request fails."""
import json
import shutil
from pathlib import Path

import pytest

from harness import finish, luge, start
from viewing import (HOSTILE, HOSTILE_VALUE, PAUSE, column, export, hostile, naps, server, shape,
                     valued)

ROW = 18
FIRST_ROW = 22 + 22
DISK = "store::read_from_disk()"
TIMELINE = "#timeline .scroller canvas"
FLAME = "#flame canvas"


class Tab:
    def __init__(self, driver):
        self.driver = driver

    def __call__(self, *call):
        print(json.dumps(call), file=self.driver.stdin, flush=True)
        answer = json.loads(self.driver.stdout.readline())
        assert answer["troubles"] == []
        return answer.get("result")

    def view(self, trace, *flags):
        luge("view", *flags, trace.path)
        self("goto", Path("luge.html").resolve().as_uri())

    def texts(self, selector):
        return self("evaluate", f"""
            Array.from(document.querySelectorAll({json.dumps(selector)}), n => n.textContent)""")

    def text(self, selector):
        text, = self.texts(selector)
        return text

    def box(self, selector):
        return self("evaluate",
                    f"document.querySelector('{selector}').getBoundingClientRect().toJSON()")

    def point(self, selector, fraction, y):
        box = self.box(selector)
        return box["x"] + fraction * box["width"], box["y"] + y

    def tooltip(self, *where):
        self("mouse.move", *self.point(*where))
        assert self("isVisible", "#tooltip")
        return self.text("#tooltip b")

    def picture(self, selector):
        return self("evaluate", f"document.querySelector('{selector}').toDataURL()")


@pytest.fixture(scope="module")
def tab():
    with start("node", Path(__file__).with_name("browser.js"), shutil.which("chromium"),
               stderr=None) as driver:
        yield Tab(driver)
        finish(driver)


def test_table_agrees_with_the_report_and_sorts(tab):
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


def test_page_shows_hostile_names_and_marks_as_text(tab):
    tab.view(hostile())
    assert set(tab.texts("td.name")) == {"main", *HOSTILE.values()}
    assert [text.split(": ", 1)[1] for text in tab.texts("#timeline-marks option")[1:]] == list(
        HOSTILE.values())
    assert "alert(1)" in tab("title")
    tab("selectOption", "#timeline-marks", {"index": 1})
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
        const { rows } = trace.threads[0];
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


def test_profile_has_a_page_without_a_timeline(tab):
    tab.view(server("--profile"))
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
