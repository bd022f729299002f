"""The figures of a window, against `luge report`, and the address that holds the view."""
import json
import random
import shlex

import pytest

from harness import luge
from tabs import DISK, FIRST_ROW, FLAME, ROW, TIMELINE
from viewing import crowd, fibers, flight, report_of, server, serving, shape

COUNTS = ["calls", "unfinished"]
TIMES = ["self_ns", "total_ns", "blocked_ns", "preempted_ns", "max_ns"]
TRACES = {
    "threads": (server, []),
    "merged": (lambda: crowd("rare", 40000), []),
    "coarse": (lambda: crowd("rare", 40000, "--resolution=100us"), []),
    "deep": (lambda: crowd("dives", 100), []),
    "gaps": (flight, []),
    "longjmp": (lambda: shape("jump", 20000), []),
    "selected": (flight, ["--function", "store::*", "--thread", "worker-*", "--from", "20ms"]),
    "fibers": (fibers, []),
    "min-duration": (server, ["--min-duration", "20us"]),
}


def assert_equal_to_report(tab, trace, slack_ns=0):
    flags = tab.flags()
    expected, found = report_of(trace, *flags), tab.figures()
    if not slack_ns:
        assert found.keys() == expected.keys(), flags
    for name, row in expected.items():
        assert [found[name][key] for key in COUNTS] == [row[key] for key in COUNTS], (name, flags)
        for key in TIMES:
            assert found[name][key] == pytest.approx(row[key], abs=slack_ns), (name, key, flags)
        for key in "p50_ns", "p99_ns":
            if row["calls"] and not slack_ns:
                assert found[name][key] == row[key], (name, key, flags)


def test_a_window_changes_the_table_and_the_flame_graph(any_tab, served):
    tab, trace = any_tab, server()
    tab.view(trace, "--thread", "worker-*", served=served)
    assert tab.text("#scope-text") == "Figures for the selected part: --thread 'worker-*'"
    whole, picture = tab.table(), tab.picture(FLAME)
    tab.drag("#minimap", 0.1, 0.4)
    assert tab.text("#scope-text").startswith("Figures for a window of ")
    assert tab.flags()[::2] == ["--from", "--to", "--thread"]
    assert_equal_to_report(tab, trace)
    report = report_of(trace, *tab.flags())
    table = tab.table()
    assert table != whole and tab.picture(FLAME) != picture
    assert {name: (row["Calls"], row["Total"]) for name, row in table.items()} == {
        name: (f"{row['calls']:,}", tab.time(row["total_ns"])) for name, row in report.items()}
    assert tab.text("#flame-status") == tab.time(sum(row["self_ns"] for row in report.values()))

    tab("click", "#scope-lock")
    tab.drag("#minimap", 0.5, 0.6)
    assert tab.table() == table
    tab("click", "#timeline-reset")
    assert tab.table() == whole


@pytest.mark.parametrize("kind", TRACES)
def test_any_window_has_the_figures_of_the_report(tab, served, kind):
    make, selectors = TRACES[kind]
    trace = make()
    tab.view(trace, *selectors, served=served)
    assert {name: row["self_ns"] for name, row in tab.figures().items()} == {
        name: row["self_ns"] for name, row in report_of(trace, *selectors).items()}
    run = tab("evaluate", "wholeRun")
    chance = random.Random(kind)
    for share in 0.9, 0.5, 0.1, 0.01, 0.001, 0.0001:
        span = int((run["to"] - run["from"]) * share) + 20
        start = chance.randrange(run["from"], run["to"] - span)
        tab("evaluate", f"location.hash = 'window={start}-{start + span}'")
        caveat = tab.text("#scope-caveat")
        if kind in ("fibers", "min-duration") and not served:
            assert "count by their pieces" in caveat
        else:
            # A period ends a nanosecond before the next begins.
            assert_equal_to_report(tab, trace, slack_ns=1 if "wider" in caveat else 0)
            assert not caveat or (kind in ("merged", "coarse", "deep") and not served)


def test_a_merged_file_gives_the_command_for_a_closer_look(tab):
    trace = crowd("rare", 40000)
    tab.view(trace, "--function", "descend")
    start, end = tab("evaluate", """(row => {
        const at = row.calls.findIndex((calls, at) => calls > 1 && at > row.length / 2);
        return [row.start[at], row.end[at] + 10000];
    })(source.whole.row(0, 8))""")
    tab("evaluate", f"location.hash = 'window={start}-{end}&zoom={start}-{end}'")
    assert "wider than chosen" in tab.text("#scope-caveat")
    view = tab("evaluate", "state.window")
    tab("click", "#scope-closer")
    command = shlex.split(tab("inputValue", "#closer-command"))
    assert command[:3] == ["luge", "view", "--serve"]
    with serving(*command[3:]) as closer:
        tab.open(closer.address)
        assert tab.flags() == command[3:-1] and tab.flags()[-2:] == ["--function", "descend"]
        assert tab("evaluate", "[trace.selected_from_ns, trace.selected_to_ns]") == [
            view["from"], view["to"]]
        assert tab.text("#timeline-merged") == ""
        assert_equal_to_report(tab, trace)
        tab("goto", "about:blank")


def test_allocations_follow_a_served_window(tab, served):
    trace = shape("heap", 5000, "--alloc")
    tab.view(trace, served=served)
    start, end = tab("evaluate", """(({ start }) => [2, 1].map(n => start[start.length >> n])
        )(source.whole.row(0, 2))""")
    tab("evaluate", f"location.hash = 'window={start}-{end}'")
    flags = tab.flags() if served else []
    rows = json.loads(luge("report", "--alloc", "--json", *flags, trace.path).stdout)["allocations"]
    keep, = [row for row in rows if row["name"] == "keep"]
    assert tab.table()["keep"]["Allocations"] == f"{keep['count']:,}"
    assert (keep["count"] < 5000) == served
    assert ("allocations are of all" in tab.text("#scope-caveat")) != served


def test_the_address_holds_the_view(any_tab, served):
    def seen():
        return (*map(tab.text, ("#scope-text", "#timeline-range", "#flame-status", "#function",
                                "#pin")),
                tab.table(), tab("inputValue", "#search"), tab("inputValue", "#flame-metric"),
                tab.texts("tr[aria-selected=true] .name"))

    tab = any_tab
    tab.view(server(), served=served)
    first = seen()
    tab.drag("#minimap", 0.05, 0.9)
    tab("selectOption", "#flame-metric", "CPU time")
    tab("mouse.click", *tab.point(FLAME, 0.05, 2.5 * ROW))
    tab("fill", "#search", "/store|a&b=#/ ")
    tab.select("store::compute(unsigned int)")
    tab("click", "#longest")
    before, address = seen(), tab("evaluate", "location.href")
    assert all(old != new for old, new in zip(first, before))
    tab("reload")
    assert seen() == before
    tab.open(address)
    assert seen() == before


def test_a_zoom_between_nanoseconds_reads_the_same_after_a_reload(tab):
    tab.view(server())
    tab("evaluate", "state.set({ zoom: { from: wholeRun.from + 0.6, to: wholeRun.from + 100.4 } })")
    before = tab.text("#timeline-range")
    tab("reload")
    assert before.startswith("101 ns from") and tab.text("#timeline-range") == before


def test_back_undoes_a_jump_and_odd_addresses_do_no_harm(tab):
    tab.view(server())
    page = tab("evaluate", "location.href")
    whole = tab.text("#timeline-range")
    tab("click", "tr:has-text('read_from_disk') td button")
    assert tab.text("#pin h2") == DISK
    tab("goBack")
    assert tab.text("#timeline-range") == whole and not tab("isVisible", "#pin")
    tab.open(f"{page}#flame")
    assert tab("isVisible", "#flame") and not tab("isVisible", "#timeline")
    tab.open(f"{page}#view=x&window=9-1&zoom=1e9&selected=99999&pin=7.7.7&focus=5.5.5&weight=%ff"
             "&side=incidents&lengths=3")
    assert tab.text("#timeline-range") == whole
    assert tab.tooltip(TIMELINE, 0.5, FIRST_ROW + ROW / 2) == "main"
