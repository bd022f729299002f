"""Each kind of code is either traced exactly, or skipped for its reason and left working."""
import re

import pytest
from harness import CPU, PROGRAMS, luge, record, run

from .binaries import plain, skipped, stripped

SHAPES = PROGRAMS / "plain" / CPU / "shapes.S"
REASONS = {
    "no_room": "no room for a jump",
    "own_address": "code whose address matters",
    "unreached": "code that nothing known leads to",
    "undecoded": "an unknown instruction",
    "shared_first": "code shared with another",
    "shared_second": "code shared with another",
    "indirect_jump": "a jump that could lead anywhere",
    "stack_switch": "a switch of stacks",
}
pie_or_not = pytest.mark.parametrize("linking", ["-pie", "-no-pie"])


def shapes(prefix):
    return re.findall(rf"^shape ({prefix}_\w+)", SHAPES.read_text(), re.M)


def program(linking="-pie"):
    return plain("plain/shapes.c", SHAPES, linking)


@pie_or_not
def test_each_call_has_one_entry_and_one_exit(linking):
    trace = record(program(linking), "called")
    found = {name: (trace.calls(name), trace.unfinished(name)) for name in trace.counts()
             if name.startswith(("traced_", "skipped_"))}
    assert found == dict.fromkeys(shapes("traced"), (100, 0))
    assert not any(row["unfinished"] for row in trace.report["functions"])


@pie_or_not
def test_list_and_summary_say_what_is_skipped_and_why(linking):
    expected = {name: REASONS[name.removeprefix("skipped_")] for name in shapes("skipped")}
    assert skipped(program(linking)) == expected
    for said in record(program(linking), "called").stderr, luge("list", program(linking)).stderr:
        traced, total = map(int, re.search(r"(\d+) of its (\d+) functions", said).groups())
        assert total - traced == len(expected)
        assert "2 for code shared with another" in said


@pie_or_not
def test_without_names_the_program_is_as_right(linking):
    """A cold part can then pass for a function, but must not lose its red zone."""
    trace = record(stripped(program(linking)), "called", options=["--module", "shapes"])
    assert sum(calls == 100 for calls in trace.counts().values()) >= len(shapes("traced")) - 2
    assert not any(row["unfinished"] for row in trace.report["functions"])


@pytest.mark.cpu("x86_64")
@pytest.mark.parametrize("options", [[], ["--skip", "*", "--control"]], ids=["on", "off"])
def test_backtrace_is_true_at_every_instruction(options):
    run(program(), "stepped")
    record(program(), "stepped", options=["--resolution", "10ms", *options])


def test_the_file_is_never_changed():
    before = program().read_bytes()
    record(program(), "called")
    assert program().read_bytes() == before


def test_disassembly_marks_where_sleds_go():
    text = luge("list", "--disasm", program()).stdout
    function = text[text.index("traced_tail_calls:"):].split("\n\n")[0]
    assert function.count("; entry sled") == 1 and function.count("; tail sled") >= 4
