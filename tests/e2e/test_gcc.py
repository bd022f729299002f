"""The sleds that gcc's code gets: programs run as they did, and their traces are exact."""
import re
from pathlib import Path

import pytest
from gcc_route import SOURCES, by_gcc, gcc, sleds
from harness import CPU, TARGET_FLAGS, Trace, build, cached, luge, record, run
from judge import DUKTAPE_WORDS, GCC, GXX, counts_of, duktape, duktape_inputs, judge

EXITS = SOURCES / "exits.c"
EXITS_COUNTS = {"main": 1, "count_down": 8, "direct_tail": 8, "indirect_tail": 8,
                "red_zone_tail": 8, "choose": 8, "mostly_hot": 8, "complain": 1, "add_all": 8,
                "catch_escape": 8, "escape": 8, "increase": 12, "decrease": 20}
CXX_SOURCES = [SOURCES / "catching.cpp", SOURCES / "throwing.cpp"]
CXX_COUNTS = {"main": 1, "make_second()": 1, "attempt(int)": 8, "relay(int)": 8, "checked(int)": 14,
              "guard::~guard()": 22, "both::other(int)": 8,
              "non-virtual thunk to both::other(int)": 8}
COLLECT = "-ffunction-sections -Wl,--gc-sections"
COLD = "-freorder-blocks-and-partition"
# A cross gcc does not look for ld.lld on PATH.
LLD = "-fuse-ld=lld -B/usr/lib/llvm-22/bin"

FOR_CPU = {
    "x86_64": ["-fcf-protection -g", "-masm=intel -fcf-protection", "-mtune=k8", "-fPIC -fno-plt",
               "-mfunction-return=thunk -mharden-sls=all", "-Wa,-mbranches-within-32B-boundaries"],
    "arm64": ["-mbranch-protection=standard -g",
              "-mbranch-protection=pac-ret+leaf -march=armv8.3-a", "-mharden-sls=all",
              f"{COLD} -g", "-mpc-relative-literal-loads"],
}[CPU]


def source(text, name="program.c"):
    Path(name).write_text(text)
    return name


def assert_traced(program, counts, output, unfinished):
    trace = record(program)
    # When an ifunc is resolved depends on the linker.
    assert {name: calls for name, calls in trace.counts().items()
            if name != "resolve_picked"} == counts
    assert {row["name"]: row["unfinished"] for row in trace.report["functions"]
            if row["unfinished"]} == unfinished
    assert trace.stdout == run(program).stdout == output


def assert_exits_traced(program):
    plain = cached("exits", GCC, lambda path: run(GCC, "-O2", EXITS, "-o", path))
    assert_traced(program, EXITS_COUNTS, run(plain).stdout, {"escape": 8})


def cxx_output():
    return run(cached("catching", GXX, lambda path: run(GXX, *CXX_SOURCES, "-o", path))).stdout


def assert_cxx_traced(program):
    assert_traced(program, CXX_COUNTS, cxx_output(), {"checked(int)": 2, "relay(int)": 2})


def test_duktape_counts_equal_the_judges():
    verdict = judge(duktape(), *DUKTAPE_WORDS)
    trace = record(by_gcc(*duktape_inputs()), *DUKTAPE_WORDS)
    expected, counts = ({name: calls for name, calls in each.items() if name.startswith("duk_")}
                        for each in (verdict.counts, counts_of(trace)))
    assert len(expected) > 300 and any(".part." in name for name in expected)
    assert counts == expected
    assert trace.stdout == verdict.stdout and "TypeError" in trace.stdout


@pytest.mark.parametrize("flags", [
    "", "-O0 -g", "-Os", "-O3 -g -pipe -fverbose-asm", "-no-pie -fno-pic", "-static", "-static-pie",
    "-fno-asynchronous-unwind-tables -fno-unwind-tables", "-fstack-protector-all", "-flto",
    "-flto=2 -flto-partition=max -g", "-flto=auto -fuse-ld=gold", *FOR_CPU])
def test_every_way_out_of_a_function(flags):
    assert_exits_traced(by_gcc(EXITS, "-Wl,--fatal-warnings", *flags.split()))


def test_the_program_has_the_ways_out_that_it_is_meant_to():
    text = gcc("-O2", COLD, "-S", EXITS, "-o", "-").stdout
    cold = text[text.index("mostly_hot.cold:"):text.index(".size\tmostly_hot,")]
    assert "sibcall" in cold
    assert CPU == "arm64" or re.search(r"jmp\t\*-\d+\(%rsp", text)
    found = sleds(by_gcc(EXITS, COLD))
    assert (found["mostly_hot"], found["direct_tail"], found["escape"]) == (
        (1, 1, 1), (1, 0, 1), (1, 0, 0))
    assert not any("cold" in name for name in found)


@pytest.mark.parametrize("flags", [
    COLD, "-O0", f"-g -flto -fno-devirtualize -fuse-ld=bfd {COLLECT}",
    f"{COLD} -fuse-ld=gold {COLLECT}", f"{COLD} {LLD} {COLLECT}",
    f"{FOR_CPU[0]} -fno-dwarf2-cfi-asm", FOR_CPU[1]])
def test_exceptions_inline_functions_and_thunks(flags):
    program = by_gcc(*CXX_SOURCES, "-Wl,--fatal-warnings", *flags.split(), command="c++")
    if "-O0" in flags:
        trace = record(program)
        assert CXX_COUNTS.items() <= trace.counts().items() and trace.stdout == cxx_output()
    else:
        assert_cxx_traced(program)
    assert luge("list", program).stdout.count(" checked(int)") == 1


@pytest.mark.parametrize("linker", ["-fuse-ld=bfd", LLD])
def test_objects_mix_with_clangs(linker):
    """Whichever comes first gives the inline functions, with their rows."""
    ours = by_gcc(CXX_SOURCES[1], "-c", command="c++", name="throwing.o")
    theirs = build(CXX_SOURCES[0], "-c", name="catching.o")
    gcc(ours, theirs, *linker.split(), "-o", "first", command="c++")
    luge("c++", *TARGET_FLAGS, theirs, ours, linker.split()[0], "-o", "second")
    for program in "./first", "./second":
        assert_cxx_traced(program)


def test_libraries_shared_and_static():
    gcc("-O2", "-fPIC", "-c", *CXX_SOURCES, command="c++")
    gcc("-shared", "throwing.o", "-o", "libshared.so", command="c++")
    gcc("-r", "throwing.o", "-o", "partial.o", command="c++")
    run("llvm-ar-22", "rc", "libstatic.a", "partial.o")
    for library in "-lshared", "-lstatic":
        gcc("catching.o", "-L.", library, "-Wl,-rpath,$ORIGIN", command="c++")
        assert_cxx_traced("./a.out")
    assert "relay(int)" in sleds("libshared.so")


@pytest.mark.parametrize("linker", ["-fuse-ld=bfd", LLD])
def test_collected_function_takes_its_rows_along(linker):
    gcc("-O2", "-c", "-ffunction-sections", source("void unused(void) {}\nint main(void) {}"))
    run(GCC, "program.o", "-Wl,--gc-sections", *linker.split())
    assert list(sleds("a.out")) == ["main"] and record("./a.out").counts() == {"main": 1}


def test_program_records_itself():
    run(by_gcc(EXITS), env={"LUGE_OPTIONS": "output=luge.trace only=*_tail"})
    assert Trace().counts() == {"direct_tail": 8, "indirect_tail": 8, "red_zone_tail": 8}


def test_llvm_reads_the_map():
    program = by_gcc(EXITS)
    rows = run("llvm-xray-22", "extract", "--symbolize", program).stdout
    assert re.findall(r"kind: ([\w-]+),.* function-name: direct_tail,", rows) == [
        "function-enter", "tail-exit"]


def test_every_sled_has_unwind_information():
    program = by_gcc(EXITS, COLD)
    frames = run("llvm-dwarfdump-22", "--eh-frame", program).stdout
    ranges = [range(int(start, 16), int(end, 16))
              for start, end in re.findall(r"pc=(\w+)\.\.\.(\w+)", frames)]
    addresses = re.findall(r"address: (\w+)", run("llvm-xray-22", "extract", program).stdout)
    assert len(addresses) > 25
    assert all(any(int(address, 16) in each for each in ranges) for address in addresses)


def test_inline_assembly_is_left_as_it_is():
    """It has a function of its own, with a comment such as gcc's, and measures itself."""
    label = "#" if CPU == "x86_64" else "//"
    own = rf"\t.type own, %function\nown:\n\tret\t{label} 5\t[c=0 l=1]  simple_return_internal\n"
    text = f'{own}.ifgt . - own - 4\\n.error\\n.endif\\n\\t.size own, .-own\\n'
    gcc("-O2", source(f"""
        __asm__(".text\\n{text}");
        void own(void), inner(void);
        __attribute__((noinline)) void holder(void) {{
            __asm__ volatile("{'jmp' if CPU == 'x86_64' else 'b'} 1f\\n.globl inner\\n"
                             "{text.replace('own', 'inner')}1:");
        }}
        int main(void) {{ own(); inner(); holder(); }}
        """))
    assert sleds("a.out") == {"holder": (1, 1, 0), "main": (1, 1, 0)}
    assert record("./a.out").counts() == {"main": 1, "holder": 1}


@pytest.mark.cpu("x86_64")
@pytest.mark.parametrize("flags", ["-O0", "-O2 -fcf-protection"])
def test_naked_function_has_no_sleds(flags):
    gcc(*flags.split(), source("""
        __attribute__((naked, noinline)) int bare(void) { __asm__("mov $7, %eax; ret"); }
        int main(void) { return bare() != 7; }
        """))
    assert record("./a.out").counts() == {"main": 1}


@pytest.mark.cpu("x86_64")
def test_function_with_an_unknown_way_out_is_named_and_left():
    done = gcc("-O2", "-mindirect-branch=thunk", EXITS, status=0)
    assert "no sleds in indirect_tail and 1 more" in done.stderr
    assert record("./a.out").counts() == {name: calls for name, calls in EXITS_COUNTS.items()
                                          if name not in ("indirect_tail", "red_zone_tail")}


def test_landing_pads_stay_first():
    """qemu and most CPUs would not notice if they did not."""
    program = by_gcc(EXITS, "-Wl,--fatal-warnings", *FOR_CPU[0].split())
    code = run("llvm-objdump-22", "-d", "--no-show-raw-insn", "--no-leading-addr", program).stdout
    for name in "increase", "choose", "main":
        assert re.search(rf"<{name}>:\s+(endbr64\s+jmp|bti\s+c\s+b)\s", code), name


@pytest.mark.parametrize("flags", ["-O0 -g", "-O2 -g"])
def test_function_begins_at_its_source_line(flags):
    program = by_gcc(EXITS, *flags.split())
    [address] = re.findall(r"(\w+) T decrease", run("llvm-nm-22", program).stdout)
    line = EXITS.read_text().splitlines().index("TRACED long decrease(long number)") + 2
    assert f"exits.c:{line}\n" in run("llvm-addr2line-22", "-e", program, address).stdout


def many_exits(head, case, count, tail=""):
    """A function whose exits gcc cannot merge, since each is a tail call of another function."""
    callees = "".join(f"__attribute__((noipa)) int leaf{i}(int x) {{ return x + {i}; }}\n"
                      for i in range(count))
    cases = "".join(case.format(i=i) + f" return leaf{i}(x);\n" for i in range(count))
    return source(f"""{callees}
        volatile int seen;
        __attribute__((noipa)) int big(int x) {{ {head} {{ {cases} }} {tail} return -x; }}
        int main(void) {{
            for (int x = 0; x < {count}; x++)
                if (big(x) != 2 * x)
                    return 1;
            return big(1 << 20) != -(1 << 20);
        }}""")


@pytest.mark.cpu("arm64")
@pytest.mark.parametrize("count, head, case, tail, short_form", [
    (20, "switch (x)", "case {i}:", "", ".byte\t(.L"),
    (1200, "if (__builtin_expect(!(x & 1 << 20), 1))", "if (__builtin_expect(seen + x == {i}, 1))",
     "seen = 0;", "\ttbnz\t")], ids=["table of bytes", "tbnz"])
def test_sleds_stretch_nothing_beyond_its_reach(count, head, case, tail, short_form):
    program = many_exits(head, case, count, tail)
    gcc("-O1", "-foptimize-sibling-calls", "-save-temps", program, "-o", "program")
    assert short_form in Path("program.s").read_text()
    trace = record("./program")
    assert trace.counts() == {"main": 1, "big": count + 1, **{f"leaf{i}": 1 for i in range(count)}}
    assert not trace.unfinished("big")


@pytest.mark.native("the sanitizers are installed for this machine's CPU only")
def test_sanitized_program():
    counts = record(by_gcc(EXITS, "-fsanitize=address,undefined")).counts()
    assert EXITS_COUNTS.items() <= counts.items()


def test_doctor_takes_no_cold_part_for_a_function_without_sleds():
    text = "".join(f"int f{i}(int x) {{ if (x == {i}) __builtin_abort(); return x; }}\n"
                   for i in range(8))
    gcc("-O2", COLD, "-c", source(text))
    gcc("-O2", "-c", "-fno-xray-instrument", source("void g(void) {}\nint main(void) {}", "rest.c"))
    run(GCC, "program.o", "rest.o")
    assert run("llvm-nm-22", "a.out").stdout.count(".cold") == 8
    assert "sleds in only" not in luge("doctor", "a.out").stdout
