"""`capture` by name, from gcc's DWARF."""
from pathlib import Path

import pytest
from gcc_route import by_gcc
from harness import CPU, PROGRAMS, record, run
from test_capture import EXPECTED, GONE, capturing, check_cxx, values

VALUES = PROGRAMS / "recording/values.c"
PROTECTED = "-fcf-protection" if CPU == "x86_64" else "-mbranch-protection=standard"


@pytest.mark.parametrize("flags", ["-O0", "-O2", "-Os -gdwarf-4", f"-O2 {PROTECTED}"])
def test_values_by_name_and_path(flags):
    program = by_gcc(VALUES, "-D_GNU_SOURCE", "-g", *flags.split())
    trace = record(program, options=capturing(
        *(f"{name}:{','.join(wanted)}" for name, wanted in EXPECTED.items())))
    assert {name: values(name)[0] for name in EXPECTED} == EXPECTED
    assert trace.stdout.split()[0] == run(program).stdout.split()[0]


@pytest.mark.parametrize("flags", ["-O0", "-O2", "-O2 -flto -fno-ipa-icf"])
def test_whatever_the_optimiser_did_a_value_is_right_or_else_gone(flags):
    wanted = {
        **EXPECTED, "cloned": {"unused": 1, "*pointer": 11, "fixed": 7, "last": 13},
        "records": {"mixed.real": 1.5, "mixed.whole": 2, "large.b": 4, "floats.y": 6.5, "last": 8}}
    program = by_gcc(VALUES, "-D_GNU_SOURCE", "-g", *flags.split())
    record(program, options=capturing(*(f"{name}:{','.join(each)}"
                                        for name, each in wanted.items())))
    for name, each in wanted.items():
        found = values(name)[0]
        assert {key: each[key] if found[key] == GONE else found[key] for key in each} == each
    assert values("cloned")[0]["last"] == 13 and values("records")[0]["last"] == 8


def test_value_is_the_one_that_was_passed():
    """gcc describes the sum from the first instruction on, and never computes it."""
    Path("added.c").write_text("""
        volatile long seen;
        __attribute__((noipa)) void added(long number) { number += 5; seen = 1; }
        int main(void) { added(2); }""")
    record(by_gcc(Path("added.c").resolve(), "-g"), options=capturing("added:number"))
    assert values("added") == [{"number": 2}]


@pytest.mark.parametrize("optimising", ["-O0", "-O2"])
def test_cxx(optimising):
    check_cxx(by_gcc(VALUES.with_suffix(".cpp"), "-g", "-std=c++17", optimising, command="c++"))


@pytest.mark.parametrize("members, is_trivial", [
    ("box(long a) : a(a) {} box(const box &) = default; long get() { return a; }", True),
    ("box(long a) : a(a) {} ~box() {}", False),
    ("box(long a) : a(a) {} box(const box &other) : a(other.a) {}", False),
    ("box(long a) : a(a) {} box(const box &) = default; struct in { char c; ~in() {} } i;", False)])
def test_class_is_read_from_registers_only_if_it_is_passed_there(members, is_trivial):
    Path("box.cpp").write_text(f"""
        struct box {{ long a; {members} }};
        void take(box first, long last) {{}}
        int main() {{ take(box(3), 4); }}""")
    record(by_gcc(Path("box.cpp").resolve(), "-g", "-O0", command="c++"),
           options=capturing("take:first.a,last"))
    assert values("take") == [{"first.a": 3, "last": 4} if is_trivial else
                              {"first.a": GONE, "last": GONE}]
