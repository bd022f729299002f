"""LLVM's API beside luge's own recordings. tests/xray compares it with LLVM's runtime."""
import json
import re
from pathlib import Path

import pytest
from harness import PROGRAMS, ROOT, build, luge, record, run

HEARD = ["0 0 0", "1 1 1", "3 3 2", "3 3 2"]


def program():
    """Optimised, clang can muddle the operands of a typed event."""
    return build("xray/beside_recording.c", "-O0")


def test_c_program_uses_the_api_through_our_header():
    done = run(program())
    assert (done.stdout.splitlines(), done.stderr) == (HEARD, "")
    assert not list(Path().iterdir())


@pytest.mark.parametrize("options", [[], ["--ring", "64K"], ["--profile"]])
def test_handlers_and_a_recording_do_not_disturb_each_other(options):
    trace = record(program(), options=options)
    assert trace.stdout.splitlines() == HEARD
    assert trace.counts() == {"work": 4, "bystander": 4}


def test_trace_keeps_arguments_and_events_and_dump_shows_them():
    dump = luge("dump", record(program()).path).stdout
    assert dump.count("0xfedcba9876543210") == 4
    assert len(re.findall(r"custom.*hello", dump)) == 4
    assert len(re.findall(r"typed.*4660.*world", dump)) == 4


@pytest.mark.parametrize("flags", [
    ["-O0"], ["-O2"], ["-Os"], pytest.param(["-mretpoline"], marks=pytest.mark.cpu("x86_64"))],
    ids=str)
def test_short_handlers_keep_vector_registers_and_errno(flags):
    run(build("xray/short_handlers.c", *flags))


@pytest.mark.parametrize("mode", ["xray-basic", "xray-fdr"])
def test_luge_reads_the_logs_of_its_own_modes(mode):
    binary = build("xray/modes.cpp", "-O0", "-rdynamic")
    run(binary, "cycle", mode, "func_duration_threshold_us=0 max_stack_depth=200", "deep")
    [log] = Path().glob("xray-log.*")
    rows = json.loads(luge("report", "--json", "--binary", binary, log).stdout)["functions"]
    assert [row["calls"] for row in rows if row["name"] == "recurse"] == [100]


@pytest.mark.parametrize("standard", ["c99", "c++11"])
def test_header_is_strictly_conforming(standard):
    run("clang-22", "-x", standard[:-2], f"-std={standard}", "-Wall", "-Wextra", "-pedantic",
        "-Werror", "-fsyntax-only", ROOT / "include/luge_xray.h")


def api_in(*paths):
    return {name for path in paths for name in re.findall(r"\b__xray_\w+(?=\()", path.read_text())}


def test_header_declares_all_that_llvms_do_and_the_tests_call_it_all():
    folder = Path(run("clang-22", "-print-resource-dir").stdout.strip()) / "include/xray"
    llvm = api_in(folder / "xray_interface.h", folder / "xray_log_interface.h")
    llvm &= set(re.findall(r"__xray_\w+", run("clang++-22", "-E", "-x", "c++",
                                              folder / "xray_log_interface.h").stdout))
    assert api_in(ROOT / "include/luge_xray.h") == llvm | {"__xray_default_options"}
    assert llvm <= api_in(*PROGRAMS.glob("xray/*.cpp"))
