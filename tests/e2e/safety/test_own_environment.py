"""A child gets exactly the environment that it is given. If that hides the run, luge says so."""
from pathlib import Path

import pytest
from harness import EMULATOR, Trace, build_text, luge, record, run

from .verdict import printed, program

native = pytest.mark.native("the child would be qemu, which needs variables of its own")
GENERAL = "lacks the programs that were run with an environment of their own"
NAMED = "own_environment is not traced: it was given an environment without LUGE_OPTIONS"
OLD_SPAWN = """
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>
__asm__(".symver posix_spawn, posix_spawn@GLIBC_2.2.5");
int main(void) {
    return posix_spawn(0, "./script", 0, 0, (char *[]){"script", 0}, environ) || wait(0) < 0;
}
"""
every_way = pytest.mark.parametrize("way", ["spawn", "fork", "vfork"])


@every_way
def test_trace_says_that_programs_are_missing(way):
    needed = ["QEMU_LD_PREFIX", "G_SLICE"] if EMULATOR else []
    trace = record(program("own_environment.c"), way, "A=1", *needed)
    assert ["A=1"] in printed(trace.stdout, "variable") and GENERAL in trace.stderr


@native
@every_way
def test_command_and_report_tell_of_the_child(way):
    trace = record(program("own_environment.c"), way, "A=1")
    assert printed(trace.stdout, "variable") == [["A=1"], ["A=1"]]
    assert GENERAL in trace.stderr and GENERAL in luge("report", trace.path, status=None).stderr
    assert trace.stderr.count(NAMED) == (way != "vfork")


@native
@every_way
def test_runtime_names_the_first_child_only(way):
    done = run(program("own_environment.c"), way, "A=1", env={"LUGE_OPTIONS": "output=luge.trace"})
    assert done.stderr == f"luge: {NAMED}\n"


def test_shell_after_clearenv():
    assert "sh is not traced" in record(program("own_environment.c"), "shell").stderr


@native
def test_child_that_loses_only_the_preload():
    trace = record(program("own_environment.c", runtime=False), "spawn", "LUGE_OPTIONS")
    assert "unless it links the runtime" in trace.stderr


@native
@every_way
def test_child_that_is_given_the_variables_joins_without_a_word(way):
    trace = record(program("own_environment.c", runtime=False), way, "LUGE_OPTIONS", "LD_PRELOAD")
    assert trace.counts() == {"in_child": 2}
    assert "environment" not in trace.stderr


def test_program_that_is_not_there_is_not_missed():
    assert "an environment" not in record(program("own_environment.c"), "missing").stderr


@pytest.mark.cpu("x86_64")
def test_old_posix_spawn_still_runs_a_script_with_no_interpreter_line():
    Path("script").write_text("echo ran\n")
    Path("script").chmod(0o700)
    assert record(build_text(OLD_SPAWN, "-Wl,-z,lazy")).stdout == "ran\n"


@native
def test_empty_options_are_a_choice():
    done = run(program("own_environment.c"), "spawn", "LUGE_OPTIONS=",
               env={"LUGE_OPTIONS": "output=luge.trace"})
    assert not done.stderr and not Trace().counts()
