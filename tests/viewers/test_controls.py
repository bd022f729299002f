"""The page by keyboard alone, and by touch."""
from tabs import DISK, FIRST_ROW, FLAME, ROW, TIMELINE
from viewing import crowd, flight, server


def tab_to(tab, selector):
    for _ in range(30):
        tab.press("Tab")
        if tab("evaluate", f"document.activeElement.matches('{selector}')"):
            return
    raise AssertionError(f"Tab does not reach {selector}")


def test_keys_move_from_call_to_call(any_tab, served):
    def pinned(*keys):
        tab.press(*keys)
        return tab.text("#pin h2").split("(")[0]

    tab = any_tab
    tab.view(server(), "--function", "http::serve", served=served)
    tab_to(tab, "#timeline .scroller")
    assert pinned("ArrowDown") == "http::serve"
    assert pinned("ArrowDown") == "http::handle"
    while pinned("ArrowDown") == "[luge pause]":
        tab.press("ArrowUp")
    names = ["http::parse", "store::fetch", "http::render"]
    at = names.index(tab.text("#pin h2").split("(")[0])
    step, back = ("ArrowLeft", "ArrowRight") if at else ("ArrowRight", "ArrowLeft")
    assert pinned(step) in (names[at - 1 if at else 1], "[luge pause]")
    assert pinned(back) == names[at]
    assert pinned("ArrowUp") == "http::handle"
    tab.press("Enter", "Space")
    assert tab.text("#scope-text").startswith("Figures for a window")
    assert tab.texts("tr[aria-selected=true] .name") == ["http::handle(unsigned int)"]
    tab.press("0")
    thread = tab.facts("#pin")["Thread"]
    assert pinned("]") == "http::serve" and tab.facts("#pin")["Thread"] != thread
    tab.press("Escape", "Escape")
    assert not tab("isVisible", "#pin")


def test_keys_step_through_calls_that_only_a_server_has(tab):
    tab.view(crowd("rare", 40000), served=True)
    tab.select("needle")
    tab.press("n")
    tab("focus", "#timeline .scroller")
    names = []
    while len(names) < 4:
        tab.press("ArrowRight")
        names += [name for name in tab.texts("#pin h2") if name != "[luge pause]"]
    assert names == ["second", "spike", "third", "first"]


def test_keys_work_the_flame_graph(any_tab):
    tab = any_tab
    tab.view(server(), "--function", "http::handle")
    tab_to(tab, "#flame .scroller")
    tab.press("ArrowDown", "ArrowDown")
    first = tab.text("#flame-status").split(": ")[0]
    assert first == tab.tooltip(FLAME, 0.01, 2.5 * ROW)
    tab.press("ArrowRight")
    second = tab.text("#flame-status").split(": ")[0]
    assert second != first
    tab.press("Enter")
    assert not tab("isVisible", "#tooltip")
    assert tab.tooltip(FLAME, 0.01, 2.5 * ROW) == tab.tooltip(FLAME, 0.99, 2.5 * ROW) == second
    tab.press("Space")
    assert tab.texts("tr[aria-selected=true] .name") == [second]
    tab.press("Escape", "Escape")
    assert tab.tooltip(FLAME, 0.01, 2.5 * ROW) == first


def test_keys_work_the_table_the_histogram_and_the_lists(tab):
    tab.view(flight())
    tab_to(tab, "#incidents button")
    tab.press("ArrowDown", "Enter")
    assert tab.text("#incidents li:nth-child(2) [aria-current]")
    tab.press("0", "/")
    tab("keyboard.type", "read_from")
    tab_to(tab, "tbody tr")
    tab.press("Enter", "m")
    assert tab.text("#function h2") == tab.text("#pin h2") == DISK
    tab_to(tab, "#histogram button")
    tab.press("Enter")
    assert tab("evaluate", "document.activeElement.ariaPressed") == "true"
    tab.press("3")
    assert tab("isVisible", "#flame") and not tab("isVisible", "#timeline")


def test_enter_selects_the_first_match(tab):
    tab.view(server())
    tab.press("/", "d", "i", "s", "k", "Enter", "m")
    assert tab.text("#pin h2") == DISK


def test_help_opens_and_closes(any_tab):
    tab = any_tab
    tab.view(server())
    tab.press("?")
    assert tab("isVisible", "#help") and "pin a call" in tab.text("#help")
    tab.press("w", "Escape")
    assert not tab("isVisible", "#help") and tab("isDisabled", "#timeline-reset")


def test_pinch_and_tap(tab):
    def pinch(selector, y, *spreads):
        x, y = tab.point(selector, 0.5, y)
        tab("fingers.move", [[[x - spread, y], [x + spread, y]] for spread in spreads])

    def span():
        return tab("evaluate", "(zoom => zoom.to - zoom.from)(state.zoom ?? wholeRun)")

    tab.view(server())
    with tab.sized(420, 1600):
        whole = span()
        pinch(TIMELINE, FIRST_ROW + ROW / 2, 30, 60, 90, 120)
        assert 3.9 < whole / span() < 4.1 and not tab("isVisible", "#pin")
        pinch(TIMELINE, FIRST_ROW + ROW / 2, 150, 100, 50, 20)
        assert span() == whole
        pinch(FLAME, 1.5 * ROW, 30, 45, 60)
        assert not tab("isDisabled", "#flame-reset")
        tab("fingers.move", [[tab.point(TIMELINE, 0.5, FIRST_ROW + ROW / 2)]])
        assert tab.text("#pin h2") == "main"
