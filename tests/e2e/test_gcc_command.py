"""`luge cc` as a compiler when it runs gcc. The sleds themselves are in test_gcc.py."""
import os
import shlex
import shutil
from pathlib import Path

import pytest
from building import SUM, SUM_COUNTS
from gcc_route import WRAPPER, gcc, runnable, sleds, with_gcc, write_script
from harness import CPU, luge, luge_line, record, run
from judge import GCC

SIZES = """
    volatile int seen;
    void small(void) { seen++; }
    void looping(void) { while (seen) seen--; }
    int branching(int x) {
        if (__builtin_expect(x == 3, 0)) seen = 5;
        switch (x) { case 0: seen++; case 1: seen--; case 2: seen++; case 3: seen--;
                     case 4: seen++; case 5: seen--; }
        return seen;
    }
    #define TEN(x) x x x x x x x x x x
    int main(void) { TEN(TEN(seen++;)) }
    """


def assert_sum_traced(program="./a.out"):
    assert record(program).counts() == SUM_COUNTS


def test_no_step_draws_a_warning():
    Path("a.s").write_text('.section .note.GNU-stack,"",%progbits\n')
    Path("a.h").write_text("#include <luge.h>\n")
    for step in ["-E", SUM], ["-M", SUM], ["-fsyntax-only", SUM], ["-c", "a.s"], ["a.h"], \
            ["-c", "-MD", SUM], ["sum.o", "a.o"]:
        gcc("-Werror", "-Wall", *step)
    assert_sum_traced()


def test_assembly_gets_its_sleds_when_it_is_assembled():
    gcc("-S", SUM)
    assert "xray" not in Path("sum.s").read_text()
    gcc("sum.s")
    assert_sum_traced()
    gcc("-save-temps", SUM, "-o", "kept")
    assert_sum_traced("./kept")


@pytest.mark.parametrize("flags", [[], ["-pipe"]])
def test_other_assembly_is_assembled_as_by_gcc_alone(flags):
    run(GCC, "-S", SUM, "-o", "plain.S")
    gcc("-c", *flags, "plain.S", "-o", "ours.o")
    run(GCC, "-c", *flags, "plain.S", "-o", "theirs.o")
    assert Path("ours.o").read_bytes() == Path("theirs.o").read_bytes()


def test_probes_get_gccs_own_answers():
    for probe in "--version", "-v", "-dumpmachine", "-print-search-dirs", "-print-prog-name=as":
        ours, theirs = gcc(probe, status=0), run(GCC, probe)
        assert (ours.stdout, ours.stderr) == (theirs.stdout, theirs.stderr)
    assert "GNU assembler" in gcc("-Wa,--version", "-c", "-xassembler", os.devnull).stdout
    assert not os.listdir()


def test_errors_come_through():
    assert "undeclared" in gcc("-xc", "-c", "-", input="int a = b;", status=1).stderr
    assert "missing filename" in gcc(SUM, "-o", status=1).stderr
    Path("bad.c").write_text('\nvoid f(void) { __asm__("nonsense"); }')
    said = gcc("-c", "bad.c", status=1).stderr
    # Only on x86_64 does gcc tell the assembler where inline assembly comes from.
    assert "nonsense" in said and (CPU == "arm64" or "bad.c:2: Error" in said)
    assert os.listdir() == ["bad.c"]


def test_runtime_and_header_are_there_and_nothing_is_left(tmp_path):
    gcc("-xc", "-", input="#include <luge.h>\nint main(void) { return !luge_now(); }",
        env={"TMPDIR": tmp_path})
    run("./a.out")
    assert os.listdir() == ["a.out"]


@pytest.mark.parametrize("flags, expected", [
    ("-fxray-instrument -fno-xray-link-deps", "small looping branching main"),
    ("-fxray-instruction-threshold=200", "looping main"),
    ("-fxray-instruction-threshold=200 -fxray-ignore-loops", "main"),
    ("-fxray-instruction-threshold=200 -fxray-instruction-threshold=1",
     "small looping branching main")])
def test_threshold(flags, expected):
    gcc("-O2", *flags.split(), "-xc", "-", input=SIZES)
    assert set(sleds("a.out")) == set(expected.split())


def test_threshold_reaches_a_link_that_makes_the_code():
    gcc("-O2", "-flto", "-fxray-instruction-threshold=200", "-c", "-xc", "-", "-o", "a.o",
        input=SIZES)
    gcc("-rdynamic", "a.o")
    assert set(sleds("a.out")) == {"looping", "main"}


@pytest.mark.parametrize("flags", [[], ["-flto"]])
def test_file_and_function_can_go_without(flags):
    gcc(*flags, "-fno-xray-instrument", "-c", "-xc", "-", "-o", "a.o", input="void f(void) {}")
    gcc(*flags, "a.o", "-xc", "-", input="""
        __attribute__((patchable_function_entry(1))) void g(void) {}
        void f(void);
        int main(void) { f(); g(); }""")
    assert list(sleds("a.out")) == ["main"]


@pytest.mark.parametrize("flag, message", [
    ("-fxray-instruction-threshold=many", "needs a number"),
    ("-fxray-attr-list=list", "unrecognized command-line option"),
    ("-fpatchable-function-entry=5", "cannot have both")])
def test_flag_that_cannot_be_honoured_is_refused(flag, message):
    assert message in gcc("-c", flag, SUM, status=1).stderr and not os.listdir()


@pytest.mark.cpu("x86_64")
def test_32_bit_code_gets_a_remark_and_no_sleds():
    assert "32-bit" in gcc("-m32", "-c", SUM, status=0).stderr
    assert b"xray" not in Path("sum.o").read_bytes()


def test_response_files_are_understood():
    Path("sizes.c").write_text(SIZES)
    Path("inner").write_text("-fxray-instruction-threshold=200 @more")
    Path("more").write_text("-fPIC")
    Path("compile").write_text("-c @inner 'sizes.c'\n-o \"a \\\"b\\\".o\"")
    Path("link").write_text("-shared a\\ \\\"b\\\".o -o a.so")
    gcc("@compile")
    gcc("@link")
    assert set(sleds("a.so")) == {"looping", "main"}
    assert "libluge.so" in run("llvm-readelf-22", "-d", "a.so").stdout
    Path("itself").write_text("@itself")
    assert "too many" in gcc("@itself", status=1).stderr


def test_users_own_assembler_is_the_one_that_runs():
    real = run(GCC, "-print-prog-name=as").stdout.strip()
    Path("tools").mkdir()
    write_script(Path("tools/as"), f'touch ran; exec {real} "$@"')
    gcc("-Btools", SUM)
    assert Path("ran").exists()
    assert_sum_traced()


def test_gcc_with_a_fixed_assembler_is_refused():
    write_script(Path("fixed"), f'case "$*" in *-print-prog*) echo /bin/as;; *) {GCC} "$@";; esac')
    assert "--with-as" in gcc(SUM, env={"LUGE_CC": "./fixed"}, status=1).stderr


def test_wrapper_is_no_assembler_by_itself():
    assert "luge cc" in run(WRAPPER, "--version", status=1).stderr


def test_gcc_serves_where_there_is_no_clang(tmp_path):
    Path("bin").mkdir()
    for name in "as", "ld", GCC:
        Path("bin", name).symlink_to(shutil.which(name))
    Path("bin/gcc").unlink(missing_ok=True)
    write_script(Path("bin/gcc"), f'exec {shutil.which(runnable(GCC))} "$@"')
    luge("cc", SUM, env={"PATH": tmp_path / "bin"})
    assert_sum_traced()
    assert "gcc version" in luge("doctor", env={"PATH": tmp_path / "bin"}).stdout


def test_ccache_keeps_objects_with_and_without_sleds_apart(tmp_path):
    env = {"CCACHE_DIR": tmp_path / "cache", "LUGE_CC": f"ccache {runnable(GCC)}"}
    objects = []
    for flags in ["-fno-xray-instrument"], [], ["-fxray-instruction-threshold=900"], []:
        gcc("-c", *flags, SUM, env=env)
        objects.append(Path("sum.o").read_bytes())
    assert len(set(objects)) == 3 and objects[1] == objects[3]
    assert "direct_cache_hit\t1\n" in run("ccache", "--print-stats", env=env).stdout
    gcc("sum.o", env=env)
    assert_sum_traced()


@pytest.mark.native("a build system runs the programs that it makes")
@pytest.mark.parametrize("name, text, commands", [
    ("Makefile", "build/sum: sum.o; $(CC) $^ -o $@", ["mkdir build", "make"]),
    ("CMakeLists.txt", "cmake_minimum_required(VERSION 3.13)\nproject(sum C)\n"
     "add_executable(sum sum.c)\nset_target_properties(sum PROPERTIES "
     "INTERPROCEDURAL_OPTIMIZATION ON)", ["cmake -B build", "cmake --build build"]),
    ("meson.build", "project('sum', 'c')\nexecutable('sum', 'sum.c')",
     ["meson setup -Db_lto=true build", "ninja -C build"])], ids=["make", "cmake", "meson"])
def test_build_system(name, text, commands):
    shutil.copy(SUM, ".")
    Path(name).write_text(text + "\n")
    for command in commands:
        run(*command.split(), env={**with_gcc(), "CC": shlex.join(luge_line("cc"))})
    assert_sum_traced("build/sum")
