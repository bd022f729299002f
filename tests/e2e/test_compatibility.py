"""What has been released stays: the runtime's symbols, the flags, and traces of each format."""
import gzip
import json
import re
from pathlib import Path

import pytest
from harness import ROOT, SHARED_RUNTIME, Trace, luge, run

FIXTURES = ROOT / "tests/fixtures"
MODES = ["events", "coarse", "profile", "coarse-profile", "ring", "coarse-ring", "snapshot",
         "crash", "budget", "alloc", "causes", "live", "sledless", "arm64", "coarse-naps"]


def unpack(name, version=1):
    path = Path("luge.trace")
    path.write_bytes(gzip.decompress((FIXTURES / f"version{version}/{name}.trace.gz").read_bytes()))
    return Trace(path)


def agrees(found, expected, key=""):
    """A reader may add fields, and round ticks to nanoseconds its own way, which shows in sums of
    20 ns calls."""
    if isinstance(expected, dict):
        return all(agrees(found[name], value, name) for name, value in expected.items())
    if isinstance(expected, list):
        return len(found) == len(expected) and all(map(agrees, found, expected))
    return found == (pytest.approx(expected, rel=5e-3, abs=1) if key.endswith("_ns") else expected)


def test_runtime_exports_exactly_the_pinned_symbols():
    exported = run("llvm-nm-22", "-D", "--defined-only", "-j", SHARED_RUNTIME).stdout.split()
    assert sorted(exported) == (FIXTURES / "exported-symbols.txt").read_text().split()


def test_runtime_has_its_soname_and_needs_only_libc():
    entries = [line.split() for line in run("llvm-objdump-22", "-p", SHARED_RUNTIME).stdout
               .splitlines()]
    assert ["SONAME", "libluge.so.0"] in entries
    needed = {entry[1] for entry in entries if entry[:1] == ["NEEDED"]}
    assert {name for name in needed if not name.startswith("ld-linux")} == {"libc.so.6"}


def test_every_released_flag_is_still_offered():
    for command, *flags in map(str.split, (FIXTURES / "flags.txt").read_text().splitlines()):
        offered = re.findall(r"--?[\w-]+", luge(command, "--help").stdout)
        assert set(flags) <= set(offered), command


@pytest.mark.parametrize("name", ["events", "ring", "profile"])
def test_version_1_trace_reads_as_it_always_did(name):
    trace = unpack(name)
    assert trace.counts() == {"main": 1, "worker": 1, "tail": 1000, "leaf": 1001, "nap": 1,
                              "jump": 1}
    assert trace.unfinished("jump") == 1
    assert 10e6 < trace.row("nap")["total_ns"] < 20e6
    expected = json.loads((FIXTURES / f"version1/{name}.json").read_text())
    assert (trace.report["events"], trace.report["lost"]) == (expected["events"], 0)
    for row in expected["functions"]:
        assert agrees(trace.row(row["name"]), row)
    for row in expected["threads"]:
        assert any(agrees(thread, row) for thread in trace.report["threads"])


def test_version_1_marks_are_still_read():
    assert "before the nap" in luge("dump", unpack("events").path).stdout


@pytest.mark.parametrize("mode", MODES)
def test_version_2_trace_gives_the_answers_that_it_always_did(mode):
    trace = unpack(mode, 2)
    assert [trace.calls(name) for name in ("request", "hold", "jump", "finish")] == [1] * 4
    assert trace.unfinished("jump") == 1
    assert trace.row("usleep" if mode == "causes" else "hold")["blocked_ns"] >= 20e6
    for command, expected in json.loads((FIXTURES / f"version2/{mode}.json").read_text()).items():
        found = json.loads(luge(*command.split(), "--json", trace.path).stdout)
        assert agrees(found, expected), command


@pytest.mark.parametrize("mode", MODES)
def test_version_2_trace_opens_whole_in_the_other_commands(mode):
    path = unpack(mode, 2).path
    said = [luge(*words, path) for words in (
        ["dump"], ["view", "-o", "page.html"], ["export", "--format", "folded"], ["diff", path])]
    assert not any(re.search("damaged|cut short", done.stderr) for done in said)
    assert ("in the request" in said[0].stdout) == ("profile" not in mode)
    assert "worker;hold" in said[2].stdout
