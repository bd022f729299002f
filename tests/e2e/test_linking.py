"""However a program is linked, its trace has exact counts under the right names."""
from pathlib import Path

import pytest
from building import SUM, SUM_COUNTS
from harness import (CLANGS, PROGRAMS, STATIC_RUNTIME, Trace, build, build_library, build_text,
                     record, run)

SHAPES = PROGRAMS / "building/shapes.cpp"
SECTIONS = "-ffunction-sections"
WAYS = [
    "-static", "-static-pie", "-no-pie -fno-pic", "-O0", "-Os", "-flto", "-flto=thin -fuse-ld=lld",
    "-Wl,-z,now,-z,noseparate-code", "-fuse-ld=gold -static", "-fuse-ld=lld -static",
    "-fuse-ld=lld -static-pie", "-fuse-ld=lld -no-pie",
    f"-static {SECTIONS} -Wl,--gc-sections",
    *(f"-fuse-ld={linker} {SECTIONS} -Wl,--gc-sections" for linker in ("bfd", "gold", "lld")),
]


def traced_both_ways(program, counts):
    assert record(program).counts() == counts
    done = run(program, env={"LUGE_OPTIONS": "output=own.trace"})
    assert Trace("own.trace").counts() == counts and not done.stderr


@pytest.mark.parametrize("flags", WAYS)
def test_way_of_linking(flags):
    traced_both_ways(build(SUM, "-Wl,--fatal-warnings", *flags.split()), SUM_COUNTS)


@pytest.mark.parametrize("clang", CLANGS)
@pytest.mark.parametrize("flags", ["", "-static-pie", "-flto"])
def test_each_clang(clang, flags):
    traced_both_ways(build(SUM, *flags.split(), clang=clang), SUM_COUNTS)


@pytest.mark.native("the sanitizers are installed for this machine's CPU only")
@pytest.mark.parametrize("sanitizer", ["address", "undefined"])
def test_sanitized_program(sanitizer):
    for runtime in True, False:
        counts = record(build(SUM, f"-fsanitize={sanitizer}", runtime=runtime)).counts()
        assert {name: counts.get(name) for name in SUM_COUNTS} == SUM_COUNTS


@pytest.mark.parametrize("use", ['__xray_customevent("hello", 5)', "__xray_init()", "luge_now()"])
def test_any_use_of_the_archive_brings_in_the_whole_runtime(use):
    program = build_text(f"""
        #include <luge.h>
        #include <luge_xray.h>
        int main(void) {{ {use}; }}
        """, STATIC_RUNTIME, runtime=False)
    run(program, env={"LUGE_OPTIONS": "output=luge.trace",
                      "XRAY_OPTIONS": "patch_premain=true xray_mode=xray-basic"})
    assert Trace().counts() == {"main": 1}
    assert len(list(Path().glob("xray-log.*"))) == 1
    names = run("llvm-nm-22", "--defined-only", "-j", program).stdout.split()
    assert {"__xray_CustomEvent", "__xray_set_handler", "__xray_log_init"} <= set(names)


@pytest.mark.parametrize("linker", ["gold", "lld"])
def test_folded_functions_lose_no_call(linker):
    program = build_text("""
        volatile int total;
        __attribute__((noinline)) void one(void) { total++; }
        __attribute__((noinline)) void same(void) { total++; }
        int main(void) { one(); same(); same(); return total != 3; }
        """, f"-fuse-ld={linker}", SECTIONS, "-Wl,--icf=all")
    trace = record(program)
    assert trace.calls("one") + trace.calls("same") == 3 and trace.calls("main") == 1
    assert not any(row["unfinished"] for row in trace.report["functions"])


@pytest.mark.parametrize("flags", ["", "-static", "-static-libstdc++", "-Wl,--as-needed",
                                   "-fuse-ld=lld -Wl,--as-needed,--gc-sections", "-no-pie"])
def test_filters_match_cpp_names(flags):
    program = build(SHAPES, *flags.split())
    trace = record(program, options=["--only", "shapes::*", "--skip", "*grow"])
    assert trace.counts() == {"void shapes::shrink<long>(long)": 3}


def test_filters_match_cpp_names_in_a_library_that_a_c_program_loads():
    for runtime in True, False:
        trace = record(build("building/load.c", runtime=runtime), build_library(SHAPES), "exercise",
                       options=["--only", "shapes::grow"])
        assert trace.counts() == {"shapes::grow(int)": 3}


def test_c_name_is_not_taken_for_a_cpp_type():
    program = build_text('extern "C" __attribute__((noinline)) void f() { asm volatile(""); }\n'
                         "int main() { f(); }", suffix=".cpp")
    assert record(program, options=["--only", "f"]).counts() == {"f": 1}
