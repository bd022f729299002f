"""cli/attach/linux/pause.h, through a program that calls nothing else."""
import os
import signal
from pathlib import Path

import pytest
from harness import CPU, finish, run, start

from .targets import WAITS, build_with_tracer, busy, needs_ptrace, running, waiting

pytestmark = needs_ptrace

SYSTEM_CALL = {"x86_64": b"\x0f\x05", "arm64": b"\x01\x00\x00\xd4"}[CPU]


def pauser(target, times=1, refusals=0):
    return [build_with_tracer("attaching/pauser.c"), target.pid, times, refusals]


@pytest.mark.parametrize("call", WAITS)
def test_a_waiting_thread_is_found_at_its_call_and_waits_on(call):
    with waiting(call) as target:
        waiting_sp = int(target.proc("syscall").read_text().split()[-2], 16)
        tid, pc, sp = map(int, run(*pauser(target, refusals=3)).stdout.split())
        with open(target.proc("mem"), "rb") as memory:
            assert os.pread(memory.fileno(), len(SYSTEM_CALL), pc) == SYSTEM_CALL
        assert (tid, sp) == (target.pid, waiting_sp)


@pytest.mark.parametrize("scenario", ["births", "threaded", "first_thread_ends"])
def test_every_thread_is_stopped(scenario):
    with running(*busy(scenario)) as target:
        assert len(run(*pauser(target, times=100)).stdout.splitlines()) >= 100
        assert target.ask() == "000"


def test_work_that_never_succeeds_is_given_up():
    with waiting("epoll_wait") as target:
        assert "in the way" in run(*pauser(target, refusals=-1), status=1).stderr


def test_a_killed_command_leaves_the_process_running():
    Path("stall").touch()
    with waiting("epoll_wait") as target, start(*pauser(target)) as command:
        assert command.stdout.readline() and target.status("State")[0] == "t"
        os.killpg(command.pid, signal.SIGKILL)
        os.remove("stall")
        finish(command, status=-signal.SIGKILL)
        assert target.status("TracerPid") == "0"
