"""`luge view --serve` as an HTTP client sees it. tests/viewers drives its page."""
import base64
import json
import os
import random
import re
import shutil
import signal
import socket
from pathlib import Path

import pytest

from harness import finish, luge
from viewing import crowd, fibers, flight, report_of, server, serving, shape

pytestmark = pytest.mark.native("that build has no libmicrohttpd")


@pytest.fixture
def served():
    with serving(server().path) as running:
        yield running


def varints(text):
    value = shift = 0
    for byte in base64.b64decode(text + "=="):
        value |= (byte & 127) << shift
        shift += 7
        if byte < 128:
            yield value
            value = shift = 0


def test_it_listens_on_loopback_and_prints_a_new_secret_each_time(served):
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/[0-9a-f]{32}/", served.address)
    listening = [line.split()[1] for line in Path("/proc/net/tcp").read_text().splitlines()
                 if line.split()[1].endswith(f":{served.port:04X}") and line.split()[3] == "0A"]
    assert listening == [f"0100007F:{served.port:04X}"]
    with serving(server().path) as other:
        assert other.folder != served.folder
        assert served.request(other.folder).status == 403
    assert not Path("luge.html").exists()
    served.process.send_signal(signal.SIGINT)
    assert finish(served.process, -signal.SIGINT).stdout == ""


def test_it_wants_the_secret(served):
    page = served.request(served.folder)
    assert page.status == 200 and "http::handle" in page.text
    assert page.headers["Referrer-Policy"] == "no-referrer"
    assert page.headers["Cache-Control"] == "no-store"
    assert served.request(served.folder[:-1]).text == page.text
    for path in ("/", "/sums?from=1&to=9", served.folder[:-2] + "/", served.folder[:-2] + "x/",
                 served.folder[:-1] + "0/", "/x" + served.folder):
        refusal = served.request(path)
        assert (refusal.status, refusal.text) == (
            403, "luge: use the whole address that luge view printed\n")


@pytest.mark.parametrize("host, status", [
    ("localhost:9999", 200), ("LOCALHOST", 200), ("[::1]:1", 200), ("example.test", 403),
    ("localhost.example.test", 403), ("127.0.0.1:80@example.test", 403), ("127.0.0.10", 403),
    ("", 403)])
def test_it_checks_the_host_header(served, host, status):
    assert served.request(served.folder, Host=host).status == status


def test_it_serves_nothing_but_the_trace(served):
    Path("notes.txt").write_text("private")
    for name in "notes.txt", "../notes.txt", "luge.trace", "sums/x":
        assert served.request(served.folder + name).status == 404
    assert served.request(served.folder, "POST").status == 405
    assert served.request(served.folder, "HEAD").status == 200


def test_it_refuses_a_bad_question_and_goes_on(served):
    call = "call?least=0&most=9&start=0&thread=0&depth=0&rank=0&backwards=0&function="
    for question in ("sums", "sums?from=5&to=5", "sums?from=-1&to=5", "sums?from=1&to=9x",
                     "sums?from&to", f"slices?from=1&to={2 ** 64}&pixels=9",
                     "slices?from=1&to=9&pixels=99999", "heap?from=1&to=9", "marks",
                     call + "9999999"):
        assert served.request(served.folder + question).status == 400, question
    assert served.ask("slices", **{"from": 0, "to": 2 ** 53, "pixels": 0})["marks"]
    assert json.loads(served.request(served.folder + call + "0").text) == {"place": None}


def test_a_trace_that_is_cut_short_gives_no_more_figures():
    shutil.copy(server().path, "luge.trace")
    with serving() as served:
        assert served.ask("sums", **{"from": 1, "to": 10 ** 7})
        os.truncate("luge.trace", 5000)
        refusal = served.request(f"{served.folder}sums?from=1&to={10 ** 7}")
        assert refusal.status == 409 and "cut short" in refusal.text


def test_a_taken_port_and_odd_flags_are_refused_by_name():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"127.0.0.1:{port}: Address already in use" in luge(
            "view", "--serve", "--port", port, server().path, status=1).stderr
    with serving("--port", port, server().path) as served:
        assert served.port == port
    for flags, cause in ((["--serve", "--port", "70000"], "up to 65535"),
                         (["--serve", "--port", "http"], "not 'http'"),
                         (["--port", "8000"], "--port is for --serve"),
                         (["--serve", "-o", "x.html"], "takes no -o")):
        assert cause in luge("view", *flags, server().path, status=2).stderr


TRACES = {
    "gaps": flight,
    "exact": lambda: crowd("rare", 40000),
    "coarse": lambda: crowd("rare", 40000, "--resolution=100us"),
    "fibers": lambda: fibers(5000),
    "longjmp": lambda: shape("jump", 100000),
    "more crossing calls than the periods have room for": lambda: crowd("dives", 100),
    "more paths than the periods have room for": lambda: crowd("paths", 30),
}


@pytest.mark.parametrize("kind", TRACES)
def test_seeking_gives_what_reading_from_the_start_gives(kind):
    trace = TRACES[kind]()
    chance = random.Random(1)
    with serving(trace.path) as served:
        page = served.request(served.folder).text
        first, last = (int(re.search(f'"{key}":(\\d+)', page)[1]) for key in ("from_ns", "to_ns"))
        for _ in range(25):
            start = chance.randrange(first, last)
            window = {"from": start, "to": start + int((last - first) * chance.random() ** 6) + 1}
            numbers = varints(served.ask("sums", **window)["sums"])
            calls = self_ns = 0
            for _ in range(next(numbers)):
                has_waits = next(numbers) & 1
                calls += next(numbers)
                self_ns += next(numbers)
                for _ in range(2 * has_waits):
                    next(numbers)
            rows = report_of(trace, "--from", f"{start}ns", "--to", f"{window['to']}ns").values()
            assert (calls, self_ns) == (sum(row["calls"] for row in rows),
                                        sum(row["self_ns"] for row in rows)), window
            assert served.ask("slices", **window, pixels=1000)["slices"]
