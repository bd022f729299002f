"""What attaching keeps of the thread that it borrows, and what becomes of it if luge is killed."""
import contextlib
import os
import random
import signal
import time
from pathlib import Path

import pytest
from harness import CPU, PROGRAMS, build, build_library, finish, luge_line, start, wait_until

from .targets import (WAITS, busy, needs_ptrace, only_child, record_briefly, recording, running,
                      waiting)

pytestmark = needs_ptrace


def slow_calloc():
    return {"LD_PRELOAD": build_library("attaching/slow_calloc.c", "-fno-builtin",
                                        "-fno-xray-instrument",
                                        PROGRAMS / f"safety/{CPU}/machine.c", runtime=False)}


@contextlib.contextmanager
def stalled_command(target):
    """The block runs while the borrowed thread is inside pthread_create."""
    Path("stall").touch()
    with start(*luge_line("record", "-p", target.pid, "--for", "1ms")) as command:
        assert target.child.stdout.readline() == "stalled\n"
        yield command


@pytest.mark.parametrize("call", WAITS)
def test_no_wait_is_interrupted(call):
    with waiting(call) as target:
        for _ in range(3):
            record_briefly(target)


@pytest.mark.cpu("x86_64")
@pytest.mark.parametrize("call", ["nanosleep", "poll"])
def test_a_sleep_goes_on_with_the_time_that_it_had_left(call):
    restart_syscall = "219"
    with waiting(call) as target:
        record_briefly(target)
        target.await_sleep()
        assert target.proc("syscall").read_text().split()[0] == restart_syscall


@pytest.mark.parametrize("call", ["epoll_wait", "epoll_pwait", "nanosleep", "pause"])
def test_a_signal_that_comes_during_the_loan_ends_the_wait(call):
    program = build("attaching/waiting.c", runtime=False)
    with running(program, call, env=slow_calloc()) as target:
        target.await_sleep()
        with stalled_command(target) as command:
            os.kill(target.pid, signal.SIGUSR1)
            os.remove("stall")
            finish(command, status=None)


def test_an_ignored_signal_that_comes_during_the_loan_does_not():
    with waiting("epoll_wait", env=slow_calloc()) as target, stalled_command(target) as command:
        os.kill(target.pid, signal.SIGCHLD)
        os.remove("stall")
        finish(command)


def test_the_frame_of_a_handler_that_has_returned_is_no_obstacle():
    with waiting("below_an_old_signal_frame") as target:
        record_briefly(target)


@contextlib.contextmanager
def holding_registers(scenario, **env):
    if "avx" not in Path("/proc/cpuinfo").read_text().split():
        pytest.skip("needs AVX")
    Path("go").write_bytes(b"\0")
    program = build("attaching/x86_64/registers.c", runtime=False)
    with running(program, scenario, env={**slow_calloc(), **env}) as target:
        yield target
        with open("go", "r+b") as go:
            go.write(b"\1")
        target.child.stdin.write("\n")


@pytest.mark.cpu("x86_64")
@pytest.mark.parametrize("scenario", ["spinning", "waiting"])
def test_registers_red_zone_errno_and_signals_are_kept(scenario):
    with holding_registers(scenario) as target:
        for _ in range(3):
            record_briefly(target)


@pytest.mark.cpu("x86_64")
@pytest.mark.parametrize("scenario", ["spinning", "waiting"])
def test_the_thread_returns_by_itself_if_even_the_tracer_is_killed(scenario):
    with holding_registers(scenario, ERRNO_MAY_CHANGE=1) as target:
        with stalled_command(target) as command:
            os.kill(only_child(command.pid), signal.SIGKILL)
            assert "has been killed" in finish(command, status=1).stderr
        os.remove("stall")


def test_killing_the_command_during_the_loan_leaves_nothing():
    with waiting("epoll_wait", env=slow_calloc()) as target:
        before = target.holdings()
        with stalled_command(target) as command:
            os.killpg(command.pid, signal.SIGKILL)
            command.wait()
            os.remove("stall")
            finish(command, status=-signal.SIGKILL)
        assert target.status("TracerPid") == "0"
        wait_until(lambda: target.holdings() == before)


@pytest.mark.parametrize("scenario", ["idle", "alone"])
def test_killing_the_command_at_any_moment_leaves_the_process_running_and_untraced(scenario):
    generator = random.Random(16)
    with running(*busy(scenario)) as target:
        threads = target.holdings()[0]
        began = time.monotonic()
        with recording(target):
            seconds_to_attach = time.monotonic() - began
        for _ in range(30):
            with start(*luge_line("record", "-p", target.pid, "--ring", "64K")) as command:
                time.sleep(generator.uniform(0, seconds_to_attach))
                os.killpg(command.pid, signal.SIGKILL)
                # The tracer has the command's pipes, so this waits for it too.
                finish(command, status=-signal.SIGKILL)
            wait_until(lambda: target.holdings()[0] == threads)
            assert target.ask() == "000" and target.status("TracerPid") == "0"
