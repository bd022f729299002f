"""Processes to attach to, which the tests start."""
import contextlib
import os
import signal
from pathlib import Path

import pytest
from harness import (CPU, ROOT, SHARED_RUNTIME, build, build_library, finish, luge, luge_line, run,
                     start, wait_until)

needs_ptrace = pytest.mark.native("qemu-user has no ptrace")

RUNTIMES = {
    "none": ([], False),
    "archive": ([], True),
    "shared": (["-Wl,--no-as-needed", SHARED_RUNTIME, f"-Wl,-rpath,{SHARED_RUNTIME.parent}"],
               False),
}
WAITS = ["epoll_wait", "epoll_pwait", "sigtimedwait", "semop", "read_with_timeout",
         "accept_with_timeout", "nanosleep", "poll", "pause"]
SOURCES = [*(f"cli/attach/linux/{name}.c"
             for name in ("access", f"{CPU}/cpu", "pause", "proc", "tracee", "tracer")),
           *(f"cli/core/{name}.c" for name in ("memory", "message", "terminal", "utf8")),
           "common/channel.c", "common/linux/channel.c", "common/linux/clock.c"]


class Target:
    def __init__(self, child):
        self.child = child
        self.pid = int(child.stdout.readline())

    def ask(self, question="s"):
        """By default, whether handle, parse and lookup are patched. busy.c also makes 7 calls."""
        self.child.stdin.write(question)
        self.child.stdin.flush()
        return self.child.stdout.readline().strip()

    def proc(self, name):
        return Path(f"/proc/{self.pid}/{name}")

    def status(self, field):
        lines = self.proc("status").read_text().splitlines()
        return dict(line.split(":\t", 1) for line in lines if ":\t" in line)[field]

    def holdings(self):
        return sorted(os.listdir(self.proc("task"))), sorted(os.listdir(self.proc("fd")))

    def await_sleep(self):
        wait_until(lambda: self.status("State")[0] in "SZ")


def build_with_tracer(source):
    """A program that calls the command's code for pausing."""
    return build(source, f"-I{ROOT}", "-fno-xray-instrument", *(ROOT / each for each in SOURCES),
                 runtime=False)


def busy(scenario, *flags, runtime="none"):
    """The command of a scenario in busy.c."""
    more, by_luge = RUNTIMES[runtime]
    return [build("attaching/busy.c", *more, *flags, runtime=by_luge), scenario,
            build_library("safety/plugin.c", "-DWITH_CONSTRUCTOR", runtime=False)]


@contextlib.contextmanager
def running(*words, **settings):
    """The program must end well and silently once its input does."""
    with start(*words, **settings) as child:
        yield Target(child)
        assert not finish(child).stderr


@contextlib.contextmanager
def waiting(scenario, *flags, before=(), **settings):
    """A scenario of waiting.c, which must still be in its wait after the block."""
    program = build("attaching/waiting.c", *flags, runtime=False)
    with running(*before, program, scenario, **settings) as target:
        target.await_sleep()
        yield target
        target.await_sleep()
        os.kill(target.pid, signal.SIGUSR1)


def record_briefly(target, *options, **settings):
    return luge("record", "-p", target.pid, "--for", "1ms", *options, **settings)


@contextlib.contextmanager
def recording(target, *options):
    with start(*luge_line("record", "-p", target.pid, *options)) as command:
        assert "Ctrl-C" in (line := command.stderr.readline()), line
        yield command
        command.send_signal(signal.SIGINT)
        finish(command)


def unshare(*kinds):
    words = ["unshare", "--user", "--map-root-user", *kinds]
    if run(*words, "true", status=None).returncode:
        pytest.skip("cannot make namespaces here")
    return words


def only_child(pid):
    return int(Path(f"/proc/{pid}/task/{pid}/children").read_text())
