"""What it costs to look at a window of a large trace through `luge view --serve`."""
import http.client
import random
import re
import subprocess
import time
import urllib.parse
from collections.abc import Callable
from functools import partial
from pathlib import Path

from measure import Figure, heading, interleave, show, show_ratio, show_value, wall_ms
from programs import LUGE
from reading import record_duktape

EVENTS = 80_000_000
PIXELS = 1400


def fetch(server: http.client.HTTPConnection, path: str) -> bytes:
    server.request("GET", path)
    response = server.getresponse()
    if response.status != 200:
        raise SystemExit(f"{path} was answered with {response.status}")
    return response.read()


def view_ms(server: http.client.HTTPConnection, folder: str, start: int, span: int) -> float:
    """The page asks for the figures, and for the slices with an eighth more on either side."""
    began = time.perf_counter()
    fetch(server, f"{folder}sums?from={start}&to={start + span}")
    fetch(server, f"{folder}slices?from={max(0, start - span // 8)}&to={start + span * 9 // 8}"
          f"&pixels={PIXELS * 5 // 4}")
    return (time.perf_counter() - began) * 1e3


def windows(page: bytes) -> list[tuple[int, int]]:
    """Three at random places for each length, from the whole run down by halves to 100 ns."""
    first, last = (int(re.findall(b'"%s":(\\d+)' % key, page)[0]) for key in (b"from_ns", b"to_ns"))
    chance = random.Random(1)
    spans = [span for halvings in range(40) if (span := (last - first) >> halvings) >= 100]
    return [(chance.randint(first, last - span), span) for span in spans for _ in range(3)]


def served() -> None:
    """a window's figures and slices from luge view --serve, against a whole luge report"""
    events = record_duktape("kept.trace", EVENTS * 4 // record_duktape("kept.trace", 4) + 1)
    began = time.perf_counter()
    with subprocess.Popen([LUGE, "view", "--serve", "kept.trace"], stdout=subprocess.PIPE,
                          stderr=subprocess.DEVNULL, text=True) as process:
        try:
            assert process.stdout
            address = urllib.parse.urlsplit(process.stdout.readline().strip())
            ready_ms = (time.perf_counter() - began) * 1e3
            server = http.client.HTTPConnection(address.netloc)
            cases: dict[str, Callable[[], float]] = {
                f"{span} ns at {start}": partial(view_ms, server, address.path, start, span)
                for start, span in windows(fetch(server, address.path))}
            times = interleave({"luge report": partial(wall_ms, LUGE, "report", "kept.trace"),
                                **cases})
            status = Path(f"/proc/{process.pid}/status").read_text()
        finally:
            process.terminate()
    views = sorted((times[name] for name in cases), key=lambda figure: figure.median)
    times["the slowest window"] = Figure(max(view.best for view in views), views[-1].median)
    heading(f"Serve {events:,} events, in {len(cases)} windows")
    show("luge report", times["luge report"], "ms")
    show("the middle window", views[len(views) // 2], "ms")
    show("the slowest window", times["the slowest window"], "ms")
    show_ratio(times, "the slowest window", "luge report", "at most 0.05")
    show_value("until the address is printed", f"{ready_ms:.0f}ms")
    peak_kb = int(re.findall(r"VmHWM:\s*(\d+)", status)[0])
    show_value("memory of the server", f"{peak_kb * 1024 / 1e6:.1f}MB", "at most 300")
