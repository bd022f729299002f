import os
import shutil
import struct
from pathlib import Path

import pytest
from building import LINK, SLEDS, SUM, by_clang, changed, for_system, harden, set_map_version
from harness import build, build_library, build_text, luge, luge_line, record, run

FORBID_PATCHING = """
#include <sys/prctl.h>
#include <unistd.h>
int main(int argc, char **argv)
{
    enum { SET_MDWE = 65, REFUSE_EXEC_GAIN = 1 };
    return prctl(SET_MDWE, REFUSE_EXEC_GAIN, 0L, 0L, 0L) ? 77 : execv(argv[1], argv + 1);
}
"""


def lines(done, topic):
    rows = [line.split(None, 2) for line in done.stdout.splitlines()]
    return [(verdict, text) for verdict, about, text in rows if about == topic]


def finding(binary, verdict):
    done = luge("doctor", binary, status=int(verdict == "FAIL"))
    return "\n".join(text for seen, text in lines(done, "binary") if seen == verdict)


def test_self_test_needs_no_compiler_and_leaves_nothing(tmp_path):
    done = luge("doctor", env={"PATH": tmp_path, "TMPDIR": tmp_path, "LUGE_OPTIONS": "skip=*"})
    assert [verdict for verdict, _ in lines(done, "patching")] == ["ok"]
    assert lines(done, "clock") and "no clang" in lines(done, "compiler")[0][1]
    assert not done.stderr and not os.listdir()


def test_compiler_is_named():
    assert "clang version 16" in luge("doctor", env={"LUGE_CC": "clang-16"}).stdout
    [(verdict, text)] = lines(luge("doctor", env={"LUGE_CC": "gcc"}), "compiler")
    assert verdict == "ok" and "gcc version" in text
    assert "true is not clang 14 or gcc" in luge("doctor", env={"LUGE_CC": "true"}).stdout


def test_self_test_fails_where_it_cannot_write():
    done = luge("doctor", env={"TMPDIR": "/nonexistent"}, status=1)
    assert lines(done, "patching")[0][0] == "FAIL" and not lines(done, "clock")


@pytest.mark.native("qemu does not pass the policy on")
def test_self_test_fails_where_code_cannot_be_written():
    done = run(build_text(FORBID_PATCHING, runtime=False), *luge_line("doctor"), status=None)
    if done.returncode == 77:
        pytest.skip("this kernel cannot forbid writing code")
    assert done.returncode == 1 and lines(done, "patching")[0][0] == "FAIL"


@pytest.mark.parametrize("flags", [[], ["-static"]])
def test_sound_program_draws_no_complaint(flags):
    (verdict, text), = lines(luge("doctor", build(SUM, *flags)), "binary")
    assert verdict == "ok" and "4 functions" in text and "linked in" in text


def test_program_for_preloading_and_library_are_sound():
    assert "preload" in finding(by_clang(*SLEDS, *LINK), "ok")
    assert "4 functions" in finding(build_library(SUM), "ok")


def test_no_sleds_names_the_flag():
    assert "'luge record' patches its code" in finding(by_clang(), "note")
    assert "-fxray-instrument" in finding(by_clang(), "note")
    assert "'luge record --module sum'" in finding(by_clang("-s"), "note")
    assert "-fxray-instrument" in luge("doctor", by_clang("-static"), status=1).stdout


def test_map_dropped_by_gold():
    program = by_clang(*SLEDS, *LINK, "-fuse-ld=gold", "-Wl,--gc-sections")
    assert "linked by gold" in luge("doctor", program).stdout
    assert "gold" not in luge("doctor", by_clang()).stdout


@pytest.mark.parametrize("flags", [[], ["-static"]])
def test_threshold_that_leaves_most_out(flags):
    text = "".join(f"int f{i}(int x) {{ return x + {i}; }}\n" for i in range(5))
    text += "__attribute__((xray_always_instrument)) void g(void) {}\nint main(void) {}\n"
    said = finding(build_text(text, "-fxray-instruction-threshold=200", *flags), "note")
    assert "-fxray-instruction-threshold=1" in said
    assert flags or "only 1 of its 7 functions" in said


def test_static_program_without_the_runtime():
    program = by_clang(*SLEDS, *LINK, "-static")
    assert "statically" in finding(program, "FAIL")
    assert "statically" in record(program).stderr


def test_stripping():
    run("llvm-strip-22", by_clang(*SLEDS, *LINK), "-o", "bare")
    run("llvm-strip-22", "--strip-sections", "bare", "-o", "barer")
    assert "stripped" in finding("bare", "note")
    assert "section headers" in finding("barer", "FAIL")


@pytest.mark.native("LLVM's runtime is installed for this machine's CPU only")
def test_llvm_runtime_is_noticed():
    assert "LLVM's XRay runtime" in finding(by_clang(*SLEDS, "--driver-mode=g++", "-w"), "note")


@pytest.mark.root("to give a file away")
def test_set_uid_program():
    shutil.copy(build(SUM), "program")
    os.chown("program", 65534, 65534)
    os.chmod("program", 0o4755)
    assert "set-uid" in finding("program", "FAIL")


def test_macos_programs():
    program = for_system("macos", "arm64")
    assert "arm64 macOS" in finding(program, "ok")
    assert "codesign" in finding(changed(program, harden), "FAIL")
    arm64e = changed(program, lambda data: struct.pack_into("<I", data, 8, 0x80000002))
    assert "-arch arm64" in finding(arm64e, "FAIL")


def test_other_files():
    Path("script").write_text("#!/bin/sh\n")
    assert "script" in finding("script", "note")
    assert "No such file" in finding("absent", "FAIL")
    assert "link it first" in finding(by_clang(*SLEDS, "-c"), "FAIL")
    newer = changed(by_clang(*SLEDS, *LINK, "-fuse-ld=bfd"), lambda data: set_map_version(data, 3))
    assert "version 3" in finding(newer, "FAIL")
    luge("doctor", "a", "b", status=2)
