"""A flight recorder with little room, left on under every kind of load and read all the while.

LUGE_TEST_SOAK_SECONDS says for how long, and LUGE_TEST_SOAK_SEED with which choices. A busy machine
makes slow calls of its own, so the trace is judged by the lengths that the program measures."""
import bisect
import collections
import json
import os
import random
import re
import time
from pathlib import Path

from harness import EMULATOR, Trace, build, build_library, finish, luge, start
from layout import header_field

SECONDS = float(os.environ.get("LUGE_TEST_SOAK_SECONDS", "5"))
SEED = int(os.environ.get("LUGE_TEST_SOAK_SEED", "1"))
LEAST_ROUNDS = 6
MAX_SIZE = 1 << 20
THRESHOLD_NS = 20e6
OPTIONS = f"output=luge.trace ring=64K when=serve>20ms max_size={MAX_SIZE} control"
CALLEES = {"parse", "in_plugin", "stall", "time_out"}
EXPECTED_WARNING = re.compile(r"lacks (part of )?the history of|no longer holds the events of")

# `took` was measured around the call, and `stalled` within it.
Request = collections.namedtuple("Request", "pid tid began took stalled")


def read_calls(path, limit=200):
    """Those of serve() that the trace calls slow, after a check of all else that it shows."""
    done = luge("slowest", "--json", "-n", limit, "serve", path)
    assert all(EXPECTED_WARNING.search(line) for line in done.stderr.splitlines()), done.stderr
    calls = json.loads(done.stdout)["calls"]
    for call in calls:
        assert {child["name"] for child in call["children"]} <= CALLEES, call
        assert not any(child["children"] for child in call["children"]), call
    return [call for call in calls if "when" in call or call["duration_ns"] > THRESHOLD_NS]


def brief(call):
    return {key: value for key, value in call.items() if key not in ("children", "other_threads")}


class Requests:
    def __init__(self):
        start_ns = header_field("start_ns")
        rows = [Request(*map(int, line.split())) for line in Path("requests").open()]
        self.all = [row._replace(began=row.began - start_ns) for row in rows]
        self.by_thread = collections.defaultdict(list)
        for request in self.all:
            self.by_thread[request.pid, request.tid].append(request)

    def behind(self, call):
        """The request that the trace's call stands for. There must be one."""
        def distance(request):
            return max(request.began - call["start_ns"],
                       call["start_ns"] + call["duration_ns"] - request.began - request.took)

        requests = self.by_thread[call["pid"], call["tid"]]
        place = bisect.bisect(requests, call["start_ns"], key=lambda request: request.began)
        request = min(requests[max(place - 1, 0):place + 1], key=distance, default=None)
        # The trace's clock keeps one rate, while the monotonic clock may be slewed.
        leeway = 1e6 + 1e-3 * call["start_ns"]
        assert request and distance(request) < leeway, f"invented: {brief(call)}"
        assert call["duration_ns"] <= 1.01 * request.took, f"{request} is drawn out: {brief(call)}"
        return request

    def found_in(self, calls):
        found = {}
        for call in calls:
            request = self.behind(call)
            assert request not in found, f"shown twice: {brief(found[request])}, {brief(call)}"
            found[request] = call
        return found


def has_its_cause(call, request):
    stalled = sum(child["duration_ns"] for child in call["children"] if child["name"] == "stall")
    return call["when"]["history"] == "whole" and stalled >= 0.99 * request.stalled


def soak(server):
    """Returns what each reading showed, and the pid of the child that crashed last."""
    def command(letter):
        server.stdin.write(letter)
        server.stdin.flush()
        return int(server.stdout.readline())

    choices = random.Random(SEED)
    deadline = time.monotonic() + SECONDS
    readings = []
    command("w")
    crashed = command("c")
    while time.monotonic() < deadline or len(readings) < 2 * LEAST_ROUNDS:
        time.sleep(choices.random() / 4)
        readings.append([brief(call) for call in read_calls("luge.trace")])
        if EMULATOR or choices.random() < 0.5:
            command("s")
        else:
            luge("snap", server.pid, "-o", "snapshot")
        readings.append([brief(call) for call in read_calls("snapshot")])
        if choices.random() < 0.05:
            crashed = command("c")
        assert os.path.getsize("luge.trace") <= MAX_SIZE
    return readings, crashed


def test_the_worst_and_the_latest_are_found_and_none_is_invented():
    program = build("recording/soak.cpp")
    with start(program, SEED, build_library("safety/plugin.c"),
               env={"LUGE_OPTIONS": OPTIONS}) as server:
        readings, crashed = soak(server)
        finish(server)
    requests = Requests()
    for calls in readings:
        requests.found_in(calls)
    found = requests.found_in(read_calls("luge.trace", limit=0))
    report = Trace().report
    assert os.path.getsize("luge.trace") <= MAX_SIZE and report["lost"] == 0

    planted = [request for request in requests.all if request.stalled]
    assert all(found[request]["duration_ns"] >= 0.99 * request.stalled
               for request in planted if request in found)
    longest_stall = max(request.stalled for request in planted)
    assert any(has_its_cause(call, request) for request, call in found.items()
               if request.took >= longest_stall), "the worst is lost"
    latest = max(planted, key=lambda request: request.began)
    assert has_its_cause(found[latest], latest), "the latest is lost"
    assert [thread["ended_in"] for thread in report["threads"] if thread["pid"] == crashed] == [
        ["crash"]]

    slow = header_field("slow_calls")
    histories = collections.Counter(call["when"]["history"] for call in found.values()
                                    if "when" in call)
    unlisted = slow - sum(histories.values())
    assert len(planted) <= slow <= sum(row.took > 0.99 * THRESHOLD_NS for row in requests.all)
    assert sum(request not in found for request in planted) <= unlisted
    warnings = "\n".join(report["warnings"]).replace(",", "")

    def counted(pattern):
        return sum(map(int, re.findall(pattern, warnings)))

    assert counted(r"lacks the history of (\d+)") == histories["none"] + unlisted
    assert counted(r"part of (?:that|the history) of (\d+)") == histories["partial"]
    assert counted(r"(\d+) not even listed") == unlisted
    assert counted(r"events of (\d+) process") > 0, "the file never ran out of room"
