"""The C API, from inside a program."""
import json
import os

import pytest
from harness import ROOT, Trace, build, luge, run


@pytest.fixture
def program():
    return build("recording/api.c")


def test_a_runtime_that_is_not_switched_on_does_nothing(program):
    done = run(program, "idle")
    without = build("recording/usage.c", runtime=False)
    usage, untouched = json.loads(done.stdout), json.loads(run(without, "usage").stdout)
    assert (usage["threads"], usage["descriptors"]) == (untouched["threads"],
                                                        untouched["descriptors"])
    assert not done.stderr and not os.listdir()


def test_recordings_can_follow_each_other(program):
    run(program, "twice")
    assert Trace("first").counts() == {"handle": 100, "parse": 100, "lookup": 100}
    assert Trace("second").counts() == {"parse": 30}
    assert "half way" in luge("dump", "first").stdout


def test_functions_are_switched_by_glob(program):
    run(program, "one_by_one")
    assert Trace().counts() == {"lookup": 60, "handle": 40, "parse": 40}


def test_failures_give_an_errno_and_words(program):
    assert not run(program, "errors").stderr
    assert os.listdir() == ["luge.trace"]


def test_now_is_the_monotonic_clock(program):
    run(program, "now")


@pytest.mark.native("the emulator's own memory grows")
def test_a_thousand_cycles_under_load_leak_nothing(program):
    before, after = map(json.loads, run(program, "cycles").stdout.splitlines())
    assert (after["threads"], after["descriptors"]) == (before["threads"], before["descriptors"])
    # Blank neighbours merge or not as the kernel likes, and a third side stack may be needed.
    assert after["mappings"] <= before["mappings"] + 4
    assert after["mapped"] <= before["mapped"] + (512 << 10)
    assert after["resident"] <= before["resident"] + (1 << 20)


@pytest.mark.parametrize("compiler", ["gcc -std=c99 -xc", "clang++-22 -std=c++11 -xc++"])
def test_the_header_is_strict_c99_and_cpp(compiler):
    run(*compiler.split(), "-pedantic", "-Wall", "-Wextra", "-Werror", "-fsyntax-only",
        ROOT / "include/luge.h")
