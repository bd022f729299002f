"""Judges a trace by what its program, one of tests/programs/safety, printed."""
import json

import pytest
from harness import CPU, PROGRAMS, build, luge, record

SOURCES = PROGRAMS / "safety"
MACHINE = [SOURCES / CPU / "machine.c", SOURCES / CPU / "probe.S"]
MANY = 100000
NOBODY = 65534
X86_64 = pytest.mark.cpu("x86_64")
ARM64 = pytest.mark.cpu("arm64")

# Each puts events by another path.
WAYS_TO_STORE = {
    "file": {},
    "monotonic": {"env": {"LUGE_CLOCK": "monotonic"}},
    "ring": {"options": ["--ring", "256M"]},
    "profile": {"options": ["--profile"]},
    # Long ticks, or a program that is stepped through would see a new one at every event.
    "coarse": {"options": ["--resolution", "10ms"]},
    "coarse profile": {"options": ["--resolution", "10ms", "--profile"]},
}
every_way_to_store = pytest.mark.parametrize("way", WAYS_TO_STORE.values(), ids=WAYS_TO_STORE)
linked_and_preloaded = pytest.mark.parametrize("linked", [True, False], ids=["linked", "preloaded"])


def program(name, *flags, **settings):
    return build(SOURCES / name, *flags, **settings)


def printed(output, word):
    """The other words of each line that starts with `word`, numbers as numbers."""
    return [[int(field) if field.lstrip("-").isdigit() else field for field in line.split()[1:]]
            for line in output.splitlines() if line.startswith(word + " ")]


def assert_adds_up(trace):
    functions, threads = trace.report["functions"], trace.report["threads"]
    self_ns = sum(row["self_ns"] for row in functions)
    # Each figure is rounded to a nanosecond.
    assert abs(self_ns - sum(row["traced_ns"] for row in threads)) <= len(functions) + len(threads)


def assert_complete(trace):
    """The trace holds exactly the expected events, each in the expected process."""
    expected = {name: (entries, exits) for name, entries, exits in printed(trace.stdout, "expect")}
    assert expected, "the program expected nothing"
    found = {name: (trace.calls(name), trace.calls(name) - trace.unfinished(name))
             for name in expected}
    assert found == expected, trace.stderr
    assert trace.report["lost"] == 0
    assert_adds_up(trace)
    for pid, name in printed(trace.stdout, "process"):
        report = json.loads(luge("report", "--json", "--process", pid, trace.path).stdout)
        calls = sum(row["calls"] for row in report["functions"] if row["name"] == name)
        assert calls == expected[name][0], f"{name} in process {pid}"


def assert_accounted_for(trace):
    """Every expected event is either in the trace or counted as lost."""
    total = sum(entries + exits for _, entries, exits in printed(trace.stdout, "expect"))
    assert trace.report["events"] + trace.report["lost"] == total > 0


def record_complete(*words, **settings):
    trace = record(*words, **settings)
    assert_complete(trace)
    return trace
