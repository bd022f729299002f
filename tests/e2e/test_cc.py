"""`luge cc` as a compiler. What its programs do when traced is in test_linking.py."""
import os
import shlex
import shutil
from pathlib import Path

import pytest
from building import SUM
from harness import (BUILD, CLANGS, CPU, SHARED_RUNTIME, STATIC_RUNTIME, TARGET_FLAGS, command_line,
                     luge, luge_line, run)


def cc(*words, clang=22, **settings):
    done = luge("cc", *TARGET_FLAGS, *words, env={"LUGE_CC": f"clang-{clang}"}, **settings)
    assert done.returncode or not done.stderr
    return done


def symbols(binary, *flags):
    return run("llvm-nm-22", "-j", "--defined-only", *flags, binary).stdout.split()


def dynamic(binary):
    return run("llvm-readelf-22", "-d", binary).stdout


def script(path, text):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(f"#!/bin/sh\n{text}\n")
    Path(path).chmod(0o755)


@pytest.mark.parametrize("clang", CLANGS)
def test_no_step_draws_a_warning(clang):
    Path("a.s").write_text('.section .note.GNU-stack,"",%progbits\n')
    Path("a.h").write_text("#include <luge.h>\n")
    for step in ["-E", SUM], ["-S", SUM], ["-fsyntax-only", SUM], ["-c", "a.s"], ["a.h"], \
            ["-c", SUM], ["sum.o", "a.o"]:
        cc("-Werror", "-Wall", *step, clang=clang)
    run("./a.out")
    assert "luge_start" in symbols("a.out")


@pytest.mark.parametrize("clang, flags", [(14, []), (16, []), (19, ["-fxray-link-deps"]),
                                          (22, ["-fxray-shared", "-fPIC"])])
def test_llvm_runtime_is_never_linked(clang, flags):
    for kind in [], ["-shared"], ["-r"]:
        line = luge("cc", "-###", *TARGET_FLAGS, "-fxray-instrument", *flags, *kind, SUM,
                    env={"LUGE_CC": f"clang-{clang}"}).stderr
        assert "crt" in line or kind == ["-r"]
        assert "clang_rt.xray" not in line and "error:" not in line


def test_probes_get_clangs_own_answers():
    for probe in "--version", "-v", "-dumpmachine", "-print-search-dirs", "-print-prog-name=ld":
        ours = luge("cc", probe, env={"LUGE_CC": "clang-19"})
        theirs = run("clang-19", probe)
        assert (ours.stdout, ours.stderr) == (theirs.stdout, theirs.stderr)
    assert "LUGE_CXX" in luge("c++", "--help").stdout and not os.listdir()


def test_source_from_standard_input_finds_the_header():
    cc("-x", "c", "-", input="#include <luge.h>\nint main(void) { return !luge_now(); }")
    run("./a.out")


def test_response_files_are_understood():
    Path("compile").write_text(f"-c -fPIC '{SUM}' -Werror")
    Path("inner").write_text("-shared")
    Path("link").write_text('@inner sum.o -o "a \\"b\\".so"')
    cc("@compile")
    cc("@link")
    assert "libluge.so" in dynamic('a "b".so')


def test_files_may_follow_two_dashes():
    cc("-o", "sum", "--", SUM)
    assert "luge_start" in symbols("sum")


def test_errors_come_through():
    assert "undeclared" in cc("-x", "c", "-c", "-", input="int a = b;", status=1).stderr
    assert "'-o' is missing" in cc(SUM, "-o", status=1).stderr
    assert not os.listdir()


def test_users_threshold_wins():
    cc("-O2", "-fxray-instruction-threshold=200", "-fxray-ignore-loops", SUM)
    assert "no sleds" in luge("list", "a.out").stderr


def test_partial_link_gets_the_runtime_only_once():
    cc("-r", SUM, "-o", "part.o")
    assert "luge_start" not in symbols("part.o")
    cc("part.o")
    run("./a.out")


def test_runtime_may_also_be_named_by_hand():
    whole = ["-Wl,--whole-archive", STATIC_RUNTIME, "-Wl,--no-whole-archive"]
    for flags in [STATIC_RUNTIME], whole:
        cc(SUM, *flags)
        run("./a.out")


def test_program_without_libc_gets_no_runtime():
    cc("-nostdlib", "-static", "-Wl,-e,main", SUM)
    assert "luge_start" not in symbols("a.out")


def test_other_target_gets_sleds_and_a_remark():
    other = "x86_64" if CPU == "arm64" else "aarch64"
    done = luge("cc", f"--target={other}-linux-gnu", "-shared", "-nostdlib", "-fuse-ld=lld", SUM)
    assert "linking no runtime" in done.stderr
    assert "twice" in luge("list", "a.out").stdout


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld"])
def test_executable_exports_the_runtime_and_nothing_of_its_own(linker):
    cc(f"-fuse-ld={linker}", SUM)
    exported = set(symbols("a.out", "-D"))
    public = {name.split("@")[0] for name in symbols(SHARED_RUNTIME, "-D")
              if name.startswith(("luge_", "__xray_", "_ZN6__xray", "__gmon_start__"))}
    assert {"luge_start", "__gmon_start__"} <= public <= exported
    assert "twice" not in exported and "libluge" not in dynamic("a.out")


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld"])
def test_library_needs_the_runtime_and_keeps_its_own_rpath_first(linker):
    cc(f"-fuse-ld={linker}", "-shared", "-fPIC", "-Wl,--as-needed,-rpath,$ORIGIN", SUM)
    assert "[libluge.so" in dynamic("a.out")
    assert f"[$ORIGIN:{SHARED_RUNTIME.parent.resolve()}]" in dynamic("a.out")


def test_newest_clang_on_path_is_chosen(tmp_path):
    def chosen(command, **env):
        return luge(command, "-c", env={"PATH": f"{tmp_path}/a:{tmp_path}/b", **env}).stdout.strip()

    for name in "a/clang-9", "a/clang-15", "b/clang-15", "a/clang-format-99", "b/clang++-17":
        script(name, f"echo {name}")
    Path("b/clang-30").touch()
    assert (chosen("cc"), chosen("c++")) == ("a/clang-15", "b/clang++-17")
    for version, winner in ("14.0.6", "a/clang-15"), ("21.1.0", "plain"):
        script("b/clang", f'[ "$1" = -dumpversion ] && echo {version} || echo plain')
        assert chosen("cc") == winner
    script("a/cache", 'echo "$1"')
    assert chosen("cc", LUGE_CC="cache clang-9") == "clang-9"


def test_missing_compiler_is_named(tmp_path):
    assert "no clang" in luge("cc", SUM, env={"PATH": tmp_path}, status=1).stderr
    assert "absent" in luge("cc", SUM, env={"LUGE_CC": "absent"}, status=1).stderr


def test_compiler_that_leads_back_to_luge_is_refused():
    script("loop", f'exec {shlex.join(luge_line("cc"))} "$@"')
    for flags in ["-c"], []:
        done = luge("cc", *flags, SUM, env={"LUGE_CC": "./loop"}, status=1)
        assert "leads back" in done.stderr
    luge("cc", "-c", SUM, env={"CC": "./loop"})


def test_moved_command_says_what_it_misses():
    Path("bin").mkdir()
    shutil.copy(BUILD / "cli/luge", "bin")
    done = run(*command_line("bin/luge", "cc", *TARGET_FLAGS, "-###", SUM), status=None)
    assert str(BUILD) not in done.stderr
    assert "cannot find luge.h" in done.stderr or "libluge.a" in done.stderr
