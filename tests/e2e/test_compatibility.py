"""What has been released stays: the runtime's symbols, and traces of format version 1."""
import gzip
import json
from pathlib import Path

import pytest
from harness import ROOT, SHARED_RUNTIME, Trace, luge, run

FIXTURES = ROOT / "tests/fixtures"


def unpack(name):
    path = Path("luge.trace")
    path.write_bytes(gzip.decompress((FIXTURES / f"version1/{name}.trace.gz").read_bytes()))
    return Trace(path)


def agrees(found, expected):
    """A reader may round ticks to nanoseconds its own way, which shows in sums of 20 ns calls."""
    return all(found[key] == (pytest.approx(value, rel=5e-3, abs=1) if key.endswith("_ns")
                              else value) for key, value in expected.items())


def test_runtime_exports_exactly_the_pinned_symbols():
    exported = run("llvm-nm-22", "-D", "--defined-only", "-j", SHARED_RUNTIME).stdout.split()
    assert sorted(exported) == (FIXTURES / "exported-symbols.txt").read_text().split()


def test_runtime_has_its_soname_and_needs_only_libc():
    entries = [line.split() for line in run("llvm-objdump-22", "-p", SHARED_RUNTIME).stdout
               .splitlines()]
    assert ["SONAME", "libluge.so.0"] in entries
    needed = {entry[1] for entry in entries if entry[:1] == ["NEEDED"]}
    assert {name for name in needed if not name.startswith("ld-linux")} == {"libc.so.6"}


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
