"""Requests are held to Pyroscope's documented API and limits, and their bodies read with pprof."""
import gzip
import os
import re
import struct
import time
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

from fleet import RING, following, listening, recorded, remarks, running, stop, worker
from harness import Trace, luge, run, wait_until

START_UNIX_NS = 48


class Pyroscope:
    def __init__(self):
        self.requests = []
        self.answers = []  # for the next requests; then it accepts

    def respond(self, request):
        self.requests.append(request)
        return self.answers.pop(0) if self.answers else (200, b"")

    def push(self, *words, tenant="", **settings):
        return luge("push", "--to", self.url + tenant, *words, **settings).stderr


@pytest.fixture
def pyroscope(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    server = Pyroscope()
    with listening(server.respond) as port:
        server.url = f"pyroscope://127.0.0.1:{port}"
        yield server


def pprof(requests, *flags):
    for number, request in enumerate(requests):
        Path(f"{number}.pb.gz").write_bytes(request.body)
    return run(os.environ["LUGE_TEST_PPROF"], "-symbolize=none", *flags,
               *(f"{number}.pb.gz" for number in range(len(requests)))).stdout


def self_times(requests, kind="wall"):
    text = pprof(requests, "-top", "-nodefraction=0", "-unit=ns", f"-sample_index={kind}")
    return {name: int(ns) for ns, name in re.findall(r"^ *(\d+)ns .*% +(\S+)$", text, re.MULTILINE)}


def times_in(path, field="self_ns"):
    flat = Trace(path).report
    return {row["name"]: row[field] for row in flat["functions"] if row[field]}


def query_of(request):
    return {name: value for name, [value] in parse_qs(urlsplit(request.path).query).items()}


def test_request_and_body(pyroscope):
    before = int(time.time())
    recorded("profile", "work 100", "slow 5", program=worker(name="my server"))
    pyroscope.push("--label", "env=prod eu&1", "--label", "host=web-7", "run.luge", tenant="/team")
    [request] = pyroscope.requests
    query = query_of(request)
    assert urlsplit(request.path).path == "/ingest" and query["format"] == "pprof"
    assert re.fullmatch(r"my_server\{host=web-7,program=my server,build=[0-9a-f]{16,},"
                        r"env=prod eu&1\}", query["name"])
    assert before <= int(query["from"]) < int(query["until"]) <= time.time() + 1
    assert request.headers["X-Scope-OrgID"] == "team"
    assert "wall/nanoseconds[dflt] cpu/nanoseconds\n" in pprof([request], "-raw")
    assert self_times([request]) == times_in("run.luge")
    assert self_times([request], "cpu") == times_in("run.luge", "cpu_ns")
    assert "nothing new" in pyroscope.push("--label", "env=prod eu&1", "--label", "host=web-7",
                                           "run.luge", tenant="/team")
    pyroscope.push("run.luge", tenant="/team")
    assert len(pyroscope.requests) == 1


@pytest.mark.parametrize("options", ["profile", RING])
def test_windows_add_up_through_a_restart_of_the_push(pyroscope, monkeypatch, options):
    # With this clock, a tick is the same length in every reading of the file.
    monkeypatch.setenv("LUGE_CLOCK", "monotonic")
    with running(options) as tell:
        for _ in range(2):
            with following(pyroscope.url, "run.luge") as pusher:
                for count in range(len(pyroscope.requests), len(pyroscope.requests) + 2):
                    tell("work 50", "slow 2")
                    wait_until(lambda: len(pyroscope.requests) > count)
                stop(pusher)
    pyroscope.push("run.luge")
    assert len(pyroscope.requests) >= 4
    assert self_times(pyroscope.requests) == times_in("run.luge")


@pytest.mark.parametrize("line, least", [("wide 8", 15_999), ("deep 400", 5000)])
def test_large_profile_is_folded_to_the_limits_and_keeps_its_time(pyroscope, line, least):
    recorded("profile", line)
    assert "lightest" in pyroscope.push("run.luge")
    [request] = pyroscope.requests
    samples = re.findall(r"^ +(\d+) +\d+: ", pprof([request], "-raw"), re.MULTILINE)
    assert least <= len(samples) <= 16_000 and len(gzip.decompress(request.body)) <= 4 << 20
    assert sum(map(int, samples)) == sum(times_in("run.luge").values())


@pytest.mark.parametrize("answer", [(429, b"slow down"), (503, b"starting")])
def test_window_that_surely_was_not_taken_is_sent_again(pyroscope, answer):
    pyroscope.answers = [answer]
    assert "trying again" in pyroscope.push(recorded("profile", "work 1"))
    first, second = pyroscope.requests
    assert first == second


@pytest.mark.parametrize("answer, cause", [(None, "lest it count twice"),
                                           ((504, b""), "lest it count twice"),
                                           ((422, b"no good"), "no good")])
def test_window_that_may_have_arrived_or_is_refused_is_dropped(pyroscope, answer, cause):
    pyroscope.answers = [answer]
    assert cause in pyroscope.push(recorded("profile", "work 1"), status=1)
    pyroscope.push("run.luge")
    assert len(pyroscope.requests) == 1


def test_host_in_capitals_is_the_same_store(pyroscope):
    recorded("profile", "work 1")
    for host in "localhost", "LocalHost":
        luge("push", "--to", pyroscope.url.replace("127.0.0.1", host), "run.luge")
    assert len(pyroscope.requests) == 1


def test_wrong_password_loses_nothing(pyroscope):
    pyroscope.answers = [(401, b"")]
    pyroscope.push(recorded("profile", "work 1"), status=1)
    pyroscope.push("run.luge")
    assert self_times(pyroscope.requests[1:]) == times_in("run.luge")


def test_run_that_is_over_an_hour_old_is_not_sent(pyroscope):
    with open(recorded("profile", "work 1"), "r+b") as trace:
        trace.seek(START_UNIX_NS)
        trace.write(struct.pack("<Q", time.time_ns() - 7200 * 10**9))
    assert "over an hour old" in pyroscope.push("run.luge", status=1)
    assert not pyroscope.requests


def test_second_push_of_a_followed_run_ends_the_first(pyroscope):
    with running("profile") as tell, following(pyroscope.url, "--every=1h", "run.luge") as pusher:
        wait_until(lambda: pyroscope.requests)
        tell("work 5")
        pyroscope.push("run.luge")
        stop(pusher, status=1)
    assert "another 'luge push'" in remarks() and len(pyroscope.requests) == 2


@pytest.mark.parametrize("label", ["a-b=1", "__name__=x", "a=1,b=2", "a=}"])
def test_label_that_would_break_the_name_is_refused(pyroscope, label):
    assert "Pyroscope" in pyroscope.push("--label", label, "run.luge", status=2)
