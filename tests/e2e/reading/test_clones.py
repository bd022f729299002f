"""gcc's clones of a function go by its name."""
import json

import pytest
from gcc_route import SOURCES, by_gcc
from harness import build_text, luge, record
from slow import slowest

CLONES = SOURCES / "clones.c"


@pytest.fixture(params=["cc", "c++"])
def program(request):
    return by_gcc("-g", CLONES, command=request.param)


def rows(trace):
    return {(row["name"].split("(")[0], row.get("clone")): row["calls"]
            for row in trace.report["functions"]}


def test_clones_have_the_functions_name_and_rows_of_their_own(program):
    assert rows(record(program)) == {
        ("main", None): 1, ("inlines_the_beginning", None): 1, ("look_up", None): 8,
        ("look_up", "part.0"): 3, ("field", "constprop.0.isra.0"): 8, ("scale", "constprop.0"): 8}
    table = luge("report").stdout
    assert " [part.0]" in table and "isra" not in table and "[clone" not in table


def test_globs_match_them(program):
    trace = record(program, options=["--only", "field", "--only", "sc?le", "--only", "look_up",
                                     "--skip", "scale"])
    assert set(rows(trace)) == {("field", "constprop.0.isra.0"), ("look_up", None),
                                ("look_up", "part.0")}
    assert len(slowest("field", "-n", "0")) == 8
    trace = record(program, options=["--ring", "1M", "--when", "scale>1ns"])
    assert "matched no function" not in trace.stderr and slowest("scale")


def test_symbol_picks_one_clone():
    trace = record(by_gcc("-g", CLONES), options=["--only", "look_up.part.0"])
    assert rows(trace) == {("look_up", "part.0"): 3}


def test_diff_counts_no_call_twice():
    whole = record(by_gcc(CLONES, "-fno-partial-inlining", "-fno-inline", "-fno-ipa-sra"),
                   output="whole.trace")
    split = record(by_gcc("-g", CLONES))
    changes = json.loads(luge("diff", "--json", "--by", "calls", whole.path, split.path).stdout)
    calls = {row["name"]: (row["old_calls"], row["new_calls"])
             for row in changes["functions"]}
    assert calls["look_up"] == (10, 8) and calls["field"] == (8, 8)


def test_clones_that_would_print_alike_are_tagged():
    symbols = ["f.constprop.0", "f.constprop.1.isra.0", "g.lto_priv.0", "h.part", "i.isra.x"]
    program = build_text("".join(
        f'__attribute__((noinline)) void f{at}(void) __asm__("{symbol}");\n'
        f'void f{at}(void) {{ __asm__ volatile(""); }}\n' for at, symbol in enumerate(symbols))
        + "int main(void) { f0(); f1(); f2(); f3(); f4(); }")
    assert record(program).counts() == {"main": 1, "f": 2, "g": 1, "h.part": 1, "i.isra.x": 1}
    table = luge("report").stdout
    assert "f [constprop.0]" in table and "f [constprop.1.isra.0]" in table


def test_capture_finds_a_clones_parameters(program):
    record(program, options=["--capture", "scale:factor,number", "--capture", "field:unused"])
    assert sorted(tuple(call["values"].values()) for call in slowest("scale", "-n", "0")) == [
        (7, number) for number in range(8)]
    assert slowest("field")[0]["values"] == {"unused": "<optimised out>"}


def test_capture_does_not_guess_them():
    trace = record(by_gcc(CLONES), options=["--capture", "scale:arg1"])
    assert "matched no function" in trace.stderr and not slowest("scale")[0].get("values")
