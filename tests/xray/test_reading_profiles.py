"""The commands read the logs of xray-profiling, from LLVM's runtime and from luge's."""
import collections
import json
import struct
from pathlib import Path

import pytest
from both import Pair
from harness import luge

ASSUMED = "times assume 1 ns"


def profiles(scenario, **env):
    return Pair("modes.cpp").both("cycle", "xray-profiling", "", scenario, **env)


def report(done, *flags):
    return json.loads(luge("report", "--json", "--binary", done.program, *flags, done.log).stdout)


def flatten(nodes, prefix=""):
    for node in nodes:
        path = prefix + node["name"].split("(")[0]
        yield path, (node["calls"], node["total_ns"])
        yield from flatten(node["children"], path + "/")


@pytest.mark.parametrize("scenario", ["calls", "threads"])
def test_the_tree_has_the_files_counts_and_ticks(scenario):
    for done in profiles(scenario):
        calls, ticks = collections.Counter(), collections.Counter()
        for thread_calls, thread_ticks in done.profile():
            calls.update(thread_calls)
            ticks.update(thread_ticks)
        result = report(done, "--tree")
        assert calls["nest/quick"] >= 2
        assert dict(flatten(result["tree"])) == {path: (calls[path], ticks[path]) for path in calls}
        assert len(result["threads"]) == len(done.profile())
        [warning] = result["warnings"]
        assert ASSUMED in warning
        assert {row["max_ns"] for row in result["functions"]} == {None}


def test_ticks_of_the_monotonic_clock_are_nanoseconds():
    done = Pair("modes.cpp").ours("cycle", "xray-profiling", "", "bracketed",
                                  LUGE_CLOCK="monotonic")
    [inside], [outside] = done.shown("slept_ns"), done.shown("now_ns() - began")
    assert inside <= dict(flatten(report(done, "--tree")["tree"]))["slow"][1] <= outside


def made(*paths, version=0x20180424):
    """One thread's paths, each as its ids from the innermost out, its calls and its ticks."""
    body = b"".join(struct.pack(f"<{len(ids) + 1}I2Q", *ids, 0, calls, ticks)
                    for ids, calls, ticks in paths)
    header = struct.pack("<4Q", 0x7872617970726f66, version, 0, 7)
    Path("made").write_bytes(header + struct.pack("<IIQ", 16 + len(body), 0, 8) + body)
    return Path("made")


def self_times(*words):
    result = json.loads(luge("report", "--json", *words).stdout)
    return {row["name"]: row["self_ns"] for row in result["functions"]}


@pytest.mark.parametrize("rate", ["2000", "2GHz", "2000 mhz"])
def test_a_given_rate_converts_the_ticks(rate):
    log = made(([1], 1, 5000), ([2, 1], 3, 2000))
    assert self_times("--tick-rate", rate, log) == {"#1": 1500, "#2": 1000}
    assert ASSUMED not in luge("report", "--tick-rate", rate, log).stderr


@pytest.mark.parametrize("rate", ["", "fast", "0", "nan", "2400000000", "2kHz"])
def test_a_bad_rate_is_refused(rate):
    assert "--tick-rate needs" in luge("report", "--tick-rate", rate, status=2).stderr


def test_an_open_call_has_the_time_of_its_callees():
    assert self_times(made(([1], 0, 0), ([2, 1], 3, 2000))) == {"#1": 0, "#2": 2000}


def test_the_other_commands_take_a_profile_or_say_why_not():
    log = made(([1], 1, 5000), ([2, 1], 3, 2000))
    assert luge("export", "--format", "folded", log).stdout == "#1 3000\n#1;#2 2000\n"
    assert json.loads(luge("diff", "--json", log, log).stdout)["new_calls"] == 4
    [caller] = json.loads(luge("report", "--json", "--callers", "#2", log).stdout)["callers"]
    assert (caller["name"], caller["calls"]) == ("#1", 3)
    assert '"#2"' in luge("view", "-o", "-", log).stdout
    for words in [["slowest", "#1"], ["report", "--to", "1s"], ["export", "--format", "chrome"]]:
        assert "xray-profiling has only totals" in luge(*words, log, status=1).stderr


def test_a_profile_that_is_cut_anywhere_is_read_or_refused():
    log = made(([1], 1, 5000), ([2, 1], 3, 2000))
    whole = log.read_bytes()
    first_path_end = 32 + 16 + 24
    for size in range(8, len(whole), 3):
        log.write_bytes(whole[:size])
        done = luge("report", log, status=int(size < first_path_end))
        assert ("no patched function ran" if size == 32 else "cut short") in done.stderr


def test_another_version_is_refused():
    assert "version 0x1;" in luge("report", made(version=1), status=1).stderr
