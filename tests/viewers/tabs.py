"""A tab of a real browser, with the page of `luge view` in it. Any error, dialog or request that
leaves the page's own server fails the test."""
import contextlib
import json
import shlex
import shutil
from pathlib import Path

from harness import finish, luge, start
from viewing import serving

ROW = 18
FIRST_ROW = 22 + 22
DISK = "store::read_from_disk()"
TIMELINE = "#timeline .scroller canvas"
FLAME = "#flame canvas"
EXECUTABLES = {"chromium": "chromium", "firefox": "firefox-esr"}


class Tab:
    def __init__(self, driver):
        self.driver = driver
        self.servers = contextlib.ExitStack()

    def __call__(self, *call):
        print(json.dumps(call), file=self.driver.stdin, flush=True)
        answer = json.loads(self.driver.stdout.readline())
        assert answer["troubles"] == []
        return answer.get("result")

    def open(self, address):
        self("goto", "about:blank")
        self("goto", address)

    def view(self, trace, *flags, served=False):
        """Ends the server of the page before."""
        self("goto", "about:blank")
        self.servers.close()
        if served:
            self("goto", self.servers.enter_context(serving(*flags, trace.path)).address)
        else:
            luge("view", *flags, trace.path)
            self("goto", Path("luge.html").resolve().as_uri())

    @contextlib.contextmanager
    def sized(self, width, height):
        self("setViewportSize", {"width": width, "height": height})
        try:
            yield
        finally:
            self("setViewportSize", {"width": 1400, "height": 900})

    def texts(self, selector):
        return self("evaluate", f"""
            Array.from(document.querySelectorAll({json.dumps(selector)}), n => n.textContent)""")

    def text(self, selector):
        text, = self.texts(selector)
        return text

    def facts(self, selector):
        return dict(zip(self.texts(f"{selector} dt"), self.texts(f"{selector} dd")))

    def press(self, *keys):
        for key in keys:
            self("keyboard.press", key)

    def box(self, selector):
        return self("evaluate", f"""
            document.querySelector({json.dumps(selector)}).getBoundingClientRect().toJSON()""")

    def point(self, selector, fraction, y):
        box = self.box(selector)
        return box["x"] + fraction * box["width"], box["y"] + y

    def tooltip(self, *where):
        # Firefox tells a page nothing of a move to where the pointer is.
        x, y = self.point(*where)
        self("mouse.move", x, y + 1)
        self("mouse.move", x, y)
        assert self("isVisible", "#tooltip")
        return self.text("#tooltip b")

    def picture(self, selector):
        return self("evaluate", f"document.querySelector('{selector}').toDataURL()")

    def colours(self, selector, y, left=0.0, right=1.0):
        """Those on a line across a canvas, each as "rgb(r, g, b)", with how many pixels it has."""
        return self("evaluate", f"""(() => {{
            const canvas = document.querySelector('{selector}');
            const {{ data }} = canvas.getContext("2d").getImageData(
                {left} * canvas.width, {y}, {right - left} * canvas.width, 1);
            const counts = {{}};
            for (let at = 0; at < data.length; at += 4) {{
                const colour = `rgb(${{data[at]}}, ${{data[at + 1]}}, ${{data[at + 2]}})`;
                if (data[at + 3]) counts[colour] = (counts[colour] ?? 0) + 1;
            }}
            return counts;
        }})()""")

    def slices(self, thread):
        """Those that came with the page, each with its function's name."""
        return self("evaluate", f"""source.whole.track({thread}).rows.flatMap((row, depth) =>
            Array.from(row.start, (_, at) => ({{ ...source.whole.slice({thread}, depth, at),
                                               name: functionOf(row.fn[at]).name }})))""")

    def row_of_pin(self):
        """The height on the timeline's canvas of the middle of the pinned call."""
        return self("evaluate", f"""
            timeline.tracks.rowTop(timeline.tracks.trackOf(state.pin.thread), state.pin.depth)
            - timeline.surface.frame.scrollTop + {ROW // 2}""")

    def drag(self, selector, left, right, y=10):
        self("mouse.move", *self.point(selector, left, y))
        self("mouse.down")
        self("mouse.move", *self.point(selector, right, y))
        self("mouse.up")

    def select(self, name):
        self("click", f"td.name span[title={json.dumps(name)}]")

    def flags(self):
        """Those that the page says its figures are for."""
        return shlex.split(self.text("#scope-flags"))

    def table(self):
        """The text of each cell, by function and then by heading."""
        headings = self.texts("th")
        rows = self("evaluate", """Array.from(document.querySelectorAll("tbody tr"), row =>
            [row.querySelector("span").title, Array.from(row.cells, cell => cell.textContent)])""")
        return {name: dict(zip(headings, cells)) for name, cells in rows}

    def figures(self):
        """The numbers behind the table, by function."""
        return self("evaluate", """Object.fromEntries(Array.from(figures.sums.functions,
            ([id, { durations, longest, ...sums }]) => [functionOf(id).name, sums]))""")

    def time(self, ns):
        return self("evaluate", f"formatTime({ns})")


@contextlib.contextmanager
def browsing(kind):
    executable = shutil.which(EXECUTABLES[kind])
    assert executable, f"{EXECUTABLES[kind]} is not installed"
    with start("node", Path(__file__).with_name("browser.js"), kind, executable,
               stderr=None) as driver:
        tab = Tab(driver)
        with tab.servers:
            yield tab
        finish(driver)
