"""Patching where the system refuses one of its steps."""
import re
from pathlib import Path

import pytest
from harness import Trace, run

from .verdict import X86_64, assert_complete, program

needs_strace = pytest.mark.native("strace would see qemu's own calls")


@X86_64
@pytest.mark.parametrize("writes", ["kept", "discarded"])
def test_failed_link_of_the_trampolines_is_made_again(writes):
    binary = program("x86_64/failed_link.c", "-Wl,--wrap=luge_direct_mprotect")
    assert_complete(Trace(done=run(binary, writes)))


def start_with_barriers_refused(which):
    """Returns the commands that succeeded, and the warnings. `which` counts the calls from 1."""
    done = run("strace", "-o", "calls", "-e", "trace=membarrier",
               "-e", f"inject=membarrier:error=EINVAL:when={which}",
               program("tools.c"), "start_late")
    assert_complete(Trace(done=done))
    return re.findall(r"MEMBARRIER_CMD_(\w+).*= 0$", Path("calls").read_text(), re.M), done.stderr


@needs_strace
def test_plain_barrier_stands_in_for_sync_core():
    assert start_with_barriers_refused("1..2") == (
        ["REGISTER_PRIVATE_EXPEDITED", "PRIVATE_EXPEDITED"], "")


@needs_strace
def test_global_barrier_stands_in_for_the_expedited_ones():
    assert start_with_barriers_refused("1..4") == (["GLOBAL"], "")


@needs_strace
def test_lack_of_any_barrier_is_told_once():
    commands, warnings = start_with_barriers_refused("1+")
    assert commands == [] and warnings.count("this system refuses membarrier") == 1
