"""Counts and times, against judges that are not ours."""
import os
import signal
from collections import Counter

import pytest
from harness import EMULATOR, ROOT, TARGET_FLAGS, build, record, run

from .verdict import SOURCES, assert_adds_up, printed, program

CLANG_FILES = "/usr/lib/llvm-22/lib/clang/22"
DUKTAPE = ["-I/usr/share/duktape", "-no-pie", "-Wl,--wrap=gettimeofday", "-lm"]


# The error is that of turning the counter's ticks into nanoseconds. A killed process leaves only
# its first moments to measure their rate by.
@pytest.mark.parametrize("clock, killed, error", [
    ("monotonic", False, 0), ("monotonic", True, 0),
    ("counter", False, 0.001), ("counter", True, 0.01)])
def test_duration_lies_between_the_programs_own_readings(clock, killed, error):
    trace = record(program("sleep.c"), "nap", *["killed"] * killed, env={"LUGE_CLOCK": clock},
                   status=128 + signal.SIGKILL if killed else 0)
    [[inside, outside]] = printed(trace.stdout, "slept")
    assert (1 - error) * inside <= trace.row("nap")["total_ns"] <= (1 + error) * outside


def test_duktape_counts_equal_those_of_a_handler_under_llvms_runtime():
    engine = build("/usr/share/duktape/duktape.c", "-O1", "-fno-inline", "-c", name="duktape.o",
                   runtime=False)
    script = "var rounds = 1;" + (ROOT / "bench/workload.js").read_text()
    root = os.environ.get("LUGE_TEST_ARM64_ROOT")
    resources = ["-resource-dir", root + CLANG_FILES, "-isystem", CLANG_FILES + "/include"
                 ] if EMULATOR else []
    run("clang-22", *TARGET_FLAGS, *resources, "-O2", "-D_GNU_SOURCE", "-DWITH_HANDLER",
        "-fxray-instrument", "-fxray-modes=none", SOURCES / "duktape_counts.c", engine, *DUKTAPE,
        "-o", "judge")
    judged = run("./judge", "counted_script", script).stdout
    symbols = [line.split() for line in run("llvm-nm-22", "-U", "judge").stdout.splitlines()]
    names = {int(address, 16): name for address, kind, name in symbols if kind in "tT"}
    expected = Counter()
    for address, entries in printed(judged, "entries"):
        expected[names[address]] += entries

    trace = record(program("duktape_counts.c", engine, *DUKTAPE), "script", script)
    assert printed(trace.stdout, "result") == printed(judged, "result")
    assert len(expected) > 300
    assert trace.counts() == expected
    assert_adds_up(trace)
