"""Each refusal names its cause and a cure, and leaves the process and any earlier trace alone."""
import os
import resource
import shlex
import signal
from pathlib import Path

import pytest
from safety.calls import sandboxed
from harness import build_text, luge_line, run, start, wait_until

from .targets import (Target, busy, needs_ptrace, record_briefly, recording, running, unshare,
                      waiting)

pytestmark = needs_ptrace


def assert_refused(target, cause, cure, before=(), **settings):
    def state():
        return [target.status(field) for field in ("Threads", "VmSize", "SigBlk", "FDSize")]

    Path("luge.trace").write_text("earlier")
    earlier = state()
    message = run(*before, *luge_line("record", "-p", target.pid), status=1, **settings).stderr
    assert cause in message and cure in message
    assert state() == earlier and Path("luge.trace").read_text() == "earlier"


def without_rights():
    return ["setpriv", "--bounding-set=-all", "--inh-caps=-all"]


@pytest.mark.parametrize("scenario", ["in_signal_handler", "in_handler_that_blocks_nothing",
                                      "with_loader_lock"])
def test_a_thread_that_may_hold_a_lock_is_not_borrowed(scenario):
    with waiting(scenario) as target:
        assert_refused(target, "safe point", "LUGE_OPTIONS=control")


@pytest.mark.parametrize("flag", ["-static", "-static-pie"])
def test_a_static_program(flag):
    with waiting("epoll_wait", flag) as target:
        assert_refused(target, "static program", "link it dynamically")


def test_another_c_library():
    source = ('#include <stdio.h>\n#include <unistd.h>\n'
              'int main(void) { dprintf(1, "%d\\n", getpid()); return getchar() != EOF; }')
    run("musl-gcc", "-xc", "-", "-o", "on_musl", input=source)
    with running("./on_musl") as target:
        assert_refused(target, "on musl", "link musl's runtime")


def test_an_older_runtime():
    note = ('__asm__(".section .note.luge, \\"a\\", %note; .balign 4; .long 5, 4, 1;'
            ' .asciz \\"luge\\"; .balign 4; .long 0; .text");')
    with waiting("epoll_wait", build_text(note, "-c", runtime=False, name="note.o")) as target:
        assert_refused(target, "older runtime", "LUGE_OPTIONS=control")


@pytest.mark.cpu("x86_64")
def test_a_32_bit_program():
    pause_for_ever = ".globl _start; _start: mov $29, %eax; int $0x80; jmp _start\n"
    run("clang-22", "-m32", "-nostdlib", "-static", "-xassembler", "-", "-o", "small",
        input=pause_for_ever)
    with start("sh", "-c", "echo $$; exec ./small") as child:
        target = Target(child)
        wait_until(lambda: child.poll() is not None or target.status("Name") == "small")
        if child.poll() is not None:
            pytest.skip("this kernel runs no 32-bit programs")
        target.await_sleep()
        assert_refused(target, "32-bit", "64-bit build")


@pytest.mark.parametrize("limit, runtime, cause", [
    (resource.RLIMIT_AS, "none", "cannot start a thread"),
    (resource.RLIMIT_NOFILE, "none", "cannot load the runtime"),
    (resource.RLIMIT_NOFILE, "archive", "cannot make a socket")])
def test_a_process_at_a_limit_runs_on(limit, runtime, cause):
    with running(*busy("idle", runtime=runtime)) as target:
        before = target.holdings()
        usual = resource.prlimit(target.pid, limit)
        resource.prlimit(target.pid, limit, (3, usual[1]))
        assert cause in record_briefly(target, status=1).stderr
        wait_until(lambda: target.holdings() == before)
        resource.prlimit(target.pid, limit, usual)
        with recording(target):
            assert target.ask() == "111"


def test_a_stopped_process():
    with running(*busy("idle")) as target:
        os.kill(target.pid, signal.SIGSTOP)
        wait_until(lambda: target.status("State")[0] == "T")
        assert_refused(target, "it is stopped", "continue")
        os.kill(target.pid, signal.SIGCONT)


def test_a_process_that_is_already_traced():
    with waiting("pause", before=["strace", "-o", "/dev/null"]) as target:
        assert_refused(target, "(strace) is already tracing", "detach")


def test_a_thread_in_place_of_its_process():
    with running(*busy("threaded")) as target:
        pid = target.pid
        target.pid = max(set(map(int, target.holdings()[0])) - {pid})
        assert f"thread of process {pid}" in record_briefly(target, status=1).stderr


def test_a_process_that_is_not_dumpable():
    with waiting("not_dumpable") as target:
        if os.geteuid():
            assert_refused(target, "not dumpable", "as root")
        else:
            record_briefly(target)


@pytest.mark.root("to be another user")
def test_another_user():
    with running("sh", "-c", "echo $$; read line || true", user=65534, cwd="/") as target:
        target.await_sleep()
        assert_refused(target, "another user", "CAP_SYS_PTRACE", before=without_rights())


@pytest.mark.parametrize("scope, cure", [(1, "set that to 0"), (3, "reboot")])
def test_yama(scope, cure):
    """The setting is a mock. The kernel refuses since the command has its own user namespace."""
    mock = ("mount -t tmpfs none /proc/sys/kernel && mkdir /proc/sys/kernel/yama && "
            f'echo {scope} >/proc/sys/kernel/yama/ptrace_scope && exec "$@"')
    with waiting("epoll_wait") as target:
        assert_refused(target, f"ptrace_scope is {scope}", cure,
                       before=[*unshare("--mount"), "sh", "-c", mock, "-", *without_rights()])


def filtered(denied, *command):
    return running(*sandboxed("run_command", [denied], kind="deny"),
                   env={"COMMAND": " ".join(map(str, command))})


@pytest.mark.root("to read a filter")
@pytest.mark.parametrize("call", ["memfd_create", "socket", "pwritev"])
def test_a_filter_that_would_kill_it(call):
    with filtered(call, *busy("idle")) as target:
        assert_refused(target, f"filter refuses {call}", "allow that")
        assert target.ask() == "000"


@pytest.mark.root("to read a filter")
def test_a_filter_that_allows_enough_is_no_obstacle():
    with filtered("reboot", *busy("idle")) as target, recording(target):
        assert target.ask() == "111"


def test_a_filter_that_cannot_be_read():
    with filtered("reboot", *busy("idle")) as target:
        rights = [] if os.geteuid() else ["setpriv", "--bounding-set=-sys_admin"]
        assert_refused(target, "seccomp filter", "run luge as root", before=rights)


def test_a_filter_that_the_command_has_too_is_no_obstacle():
    """As in a container."""
    server = shlex.join(map(str, busy("threaded")))
    command = shlex.join(luge_line("record", "--for", "1ms", "-p"))
    script = (f"mkfifo in out; {server} <in >out & exec 3>in; read pid <out; "
              f"{command} $pid && exec 3>&- && wait $pid")
    run(*sandboxed("run_command", ["reboot"], kind="deny"), env={"COMMAND": script})
    assert Path("luge.trace").exists()
