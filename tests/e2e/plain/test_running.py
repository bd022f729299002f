"""`luge record -p` on a process without sleds."""
import contextlib
import os
import re
import shutil
import signal
import socket
import struct
from pathlib import Path

import pytest
from harness import CPU, STATIC_RUNTIME, Trace, finish, luge, luge_line, run, start, wait_until

from .binaries import plain, plugin, stripped

pytestmark = pytest.mark.native("qemu has no ptrace")


def server(*flags):
    return plain("plain/busy.c", "-g", *flags)


@contextlib.contextmanager
def running(*words, **settings):
    """It checks its own results until its input ends."""
    with start(*words, **settings) as process:
        process.traced_pid = int(process.stdout.readline().split()[1])
        yield process
        finish(process, input="")


def attach(process, *options, time="50ms"):
    return Trace(done=luge("record", "-p", process.traced_pid, "--for", time, "--ring", "256K",
                           *options))


def code_of(process):
    """Of the program itself, as it is in memory."""
    folder = Path(f"/proc/{process.traced_pid}")
    [(low, high)] = re.findall(rf"^(\w+)-(\w+) r-xp .* {os.readlink(folder / 'exe')}$",
                               (folder / "maps").read_text(), re.M)
    with open(folder / "mem", "rb") as memory:
        return os.pread(memory.fileno(), int(high, 16) - int(low, 16), int(low, 16))


def footprint(process):
    folder = Path(f"/proc/{process.traced_pid}")
    return {"threads": len(os.listdir(folder / "task")), "files": len(os.listdir(folder / "fd")),
            "code": (folder / "maps").read_text().count(" r-xp ")}


@pytest.mark.parametrize("flags", [[], ["-no-pie"], ["-Wl,-u,luge_start", STATIC_RUNTIME, "-ldl"]],
                         ids=["pie", "fixed", "runtime linked"])
def test_it_is_traced_and_then_has_its_code_back(flags):
    with running(server(*flags)) as process:
        before = code_of(process)
        trace = attach(process, "--capture", "mix:turn")
        assert trace.calls("mix") and trace.calls("step") and "no sleds, so" in trace.stderr
        assert "turn" in luge("dump", "--function", "mix", trace.path).stdout
        assert flags[1:] or code_of(process) == before
        assert set(attach(process, "--only", "mix").counts()) == {"mix"}


def test_a_hundred_attachments_amid_signals_leave_it_right_and_leak_nothing():
    with running(server(), "signals") as process:
        before, idle = code_of(process), footprint(process)
        attach(process)
        wait_until(lambda: footprint(process)["threads"] == idle["threads"])
        after_first = footprint(process)
        for _ in range(99):
            luge("record", "-p", process.traced_pid, "--for", "1ms", "--profile")
        assert attach(process).calls("step")
        wait_until(lambda: footprint(process) == after_first)
        assert code_of(process) == before


def test_a_killed_command_leaves_it_running_and_the_next_one_tidies_up():
    with running(server()) as process:
        before = code_of(process)
        with start(*luge_line("record", "-p", process.traced_pid, "--ring", "64K")) as command:
            assert "recording process" in command.stderr.readline()
            assert code_of(process) != before
            command.send_signal(signal.SIGKILL)
        wait_until(lambda: not luge("record", "-p", process.traced_pid, "--for", "1ms",
                                    status=None).returncode)
        assert code_of(process) == before


def test_a_stripped_one_is_traced_only_while_it_is_named():
    with running(stripped(server("-rdynamic"))) as process:
        assert not attach(process).counts()
        assert attach(process, "--module", "busy").calls("mix")
        assert not attach(process, "--module", "other").counts()
        again = attach(process, "--module", "busy")
        assert again.calls("mix") and "matched no" not in again.stderr


def test_libraries_that_it_keeps_loading():
    with running(server(), "loads", plugin()) as process:
        trace = attach(process, "--module", "libin_plugin", "--only", "in_plugin", time="300ms")
        assert trace.calls("in_plugin") > 100


def test_a_thread_that_is_held_in_a_window_keeps_that_function_unpatched():
    with running(server(), "held") as process:
        trace = attach(process)
        assert trace.calls("mix")
        assert ("a thread was always in the way" in trace.stderr) == (CPU == "x86_64")


def test_one_that_luge_record_started_with_control_keeps_its_patches():
    with running(*luge_line("record", "-o", "own.luge", "--control", "--only", "main", "--",
                            server())) as process:
        before = code_of(process)
        assert attach(process).calls("mix")
        assert code_of(process) == before


def test_a_program_is_named_by_the_link_that_started_it():
    Path("alias").symlink_to(shutil.copy(server(), "real"))
    run("llvm-objcopy-22", "--only-keep-debug", "real", "real.debug")
    run("llvm-strip-22", "real")
    with running("./alias") as process:
        trace = attach(process, "--module", "alias", "--capture", "mix:turn")
        assert "turn" in luge("dump", "--function", "mix", trace.path).stdout


def test_a_runtime_of_the_first_release_is_asked_again_without_the_offer():
    """It is played here, and refuses whatever request it does not know."""
    record_request, done, failed = 0x4c550001, 0x4c550004, 0x4c550005
    types = []
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(f"\0luge.control.{os.getpid()}")
        listener.listen()
        listener.settimeout(60)
        with start(*luge_line("record", "-p", os.getpid(), "--module", "none")) as it:
            while record_request not in types:
                with listener.accept()[0] as channel:
                    types += struct.unpack("<I", channel.recv(4) or bytes(4))
                    if types[-1]:
                        answer = done if types[-1] == record_request else failed
                        channel.sendall(struct.pack("<IIQ", answer, 0, 0) * 2)
            assert "has an older runtime" in finish(it).stderr
    assert len([kind for kind in types if kind]) == 2
