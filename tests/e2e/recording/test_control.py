"""`luge record -p` and `luge snap`, on servers that the tests start."""
import contextlib
import json
import os
import random
import signal
import socket
import struct
import time

import pytest
from harness import Trace, build, finish, luge, luge_line, run, start, wait_until

pytestmark = pytest.mark.native("qemu's own threads and sockets stand in between")

RECORD = 0x4c550001
FAILED = 0x4c550005


class Server:
    def __init__(self, child):
        self.child = child
        self.pid = int(child.stdout.readline())

    def ask(self, question="s"):
        """By default, whether handle, parse and lookup are patched, such as "010"."""
        self.child.stdin.write(question)
        self.child.stdin.flush()
        return self.child.stdout.readline().strip()

    def connect(self):
        channel = socket.socket(socket.AF_UNIX)
        channel.settimeout(60)
        channel.connect(f"\0luge.control.{self.pid}")
        return channel


@contextlib.contextmanager
def serving(options, scenario="interactive"):
    with start(build("recording/server.c"), scenario, env={"LUGE_OPTIONS": options}) as child:
        yield Server(child)
        assert not finish(child).stderr


@contextlib.contextmanager
def recording(server, *options):
    with start(*luge_line("record", "-p", server.pid, "--ring", "64K", *options)) as command:
        assert "Ctrl-C" in command.stderr.readline()
        yield command


def live_blocks_begun(path):
    """On the monotonic clock, straight from the chunks' headers."""
    with open(path, "rb") as file:
        data = file.read()
    heads = [struct.unpack_from("<4sI16xQ", data, at) for at in range(4096, len(data), 4096)]
    return [ns for magic, kind, ns in heads if (magic, kind) == (b"Chnk", 3)]


def test_a_running_process_is_recorded_and_left_as_it_was():
    with serving("control") as server:
        assert server.ask() == "000" and not os.listdir()
        for only in "parse", "lookup":
            luge("record", "-p", server.pid, "--for", "300ms", "--only", only, "--ring", "1M")
            assert set(Trace().counts()) == {only} and server.ask() == "000"


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_ending_the_command_unpatches(ending):
    with serving("control") as server, recording(server) as command:
        assert server.ask() == "111"
        command.send_signal(ending)
        finish(command, 0 if ending == signal.SIGINT else -ending)
        wait_until(lambda: server.ask() == "000")
        assert Trace().calls("handle")


def test_the_deadline_holds_while_the_command_is_stopped():
    line = ["record", "--for", "1s", "--ring", "64K", "-p"]
    with serving("control") as server, start(*luge_line(*line, server.pid)) as command:
        wait_until(lambda: server.ask() == "111" or command.poll() is not None)
        command.send_signal(signal.SIGSTOP)
        wait_until(lambda: server.ask() == "000")
        command.send_signal(signal.SIGCONT)
        finish(command)


def test_the_flight_recorder_waits_for_a_live_recording_and_goes_on():
    with serving("output=own ring=64K only=parse control") as server:
        for _ in range(3):
            with recording(server, "--only", "lookup") as command:
                assert server.ask() == "001"
                second = luge("record", "-p", server.pid, "-o", "second", status=1)
                assert "another" in second.stderr and not os.path.exists("second")
                command.send_signal(signal.SIGINT)
                finish(command)
            assert server.ask() == "010" and set(Trace().counts()) == {"lookup"}
            luge("snap", server.pid, "-o", "saved")
            assert set(Trace("saved").counts()) == {"parse"}
            assert os.path.getsize("own") < 200 << 10


@pytest.mark.parametrize("options", ["", "ring=64K when=await_byte>500ms", "profile"])
def test_calls_on_either_side_of_a_live_recording_are_not_taken_for_one(options):
    with serving(f"output=own control {options}", "one_call_for_each_byte") as server:
        began = time.monotonic()
        server.ask()
        with recording(server) as command:
            server.ask()
            time.sleep(0.6)
            server.ask()
            command.send_signal(signal.SIGINT)
            finish(command)
        server.ask()
    outside_ns = (time.monotonic() - began - 0.6) * 1e9
    assert Trace("own").row("await_byte")["max_ns"] < outside_ns + 0.5e9
    assert outside_ns > 0.1e9 or "slow call" not in luge("report", "own").stdout


def test_no_old_block_stays_in_the_ring_after_a_live_recording():
    with serving("output=own ring=64K control") as server:
        luge("record", "-p", server.pid, "--for", "300ms", "--ring", "64K")
        resumed = time.monotonic_ns()
        for _ in range(40):
            server.ask()
    assert min(live_blocks_begun("own")) > resumed


def test_a_snapshot_may_take_the_name_of_the_live_file():
    with serving("ring=64K control") as server:
        for _ in range(3):
            luge("snap", server.pid)
            assert Trace().calls("handle")


def test_what_is_missing_is_named():
    with serving("") as server:
        for words in ["record", "--for", "1s", "-p"], ["snap"]:
            assert "LUGE_OPTIONS=control" in luge(*words, server.pid, status=1).stderr
        assert server.ask() == "000"
    with serving("control") as server:
        assert "ring=SIZE" in luge("snap", server.pid, status=1).stderr
    assert not os.listdir()


def test_stalled_and_garbled_clients_harm_nothing():
    generator = random.Random(5)
    with serving("control") as server, server.connect(), open("junk", "w+") as junk:
        before = json.loads(server.ask("u"))
        messages = [generator.randbytes(generator.randrange(1, 200)) for _ in range(20)]
        messages += [struct.pack("<IIQ", RECORD, size, 0) for size in (0, 5, 1 << 31)]
        for message in messages:
            with server.connect() as channel:
                socket.send_fds(channel, [message], [junk.fileno()] * generator.randrange(4))
                channel.shutdown(socket.SHUT_WR)
                assert struct.unpack_from("<I", channel.recv(1024)) == (FAILED,)
        luge("record", "-p", server.pid, "--for", "10ms", "--ring", "64K")
        wait_until(lambda: json.loads(server.ask("u"))["descriptors"] <= before["descriptors"])
        assert server.ask() == "000" and not os.path.getsize("junk")


@pytest.mark.root("to be another user")
def test_another_user_is_refused():
    client = ("import socket, sys; s = socket.socket(socket.AF_UNIX);"
              "s.connect('\\0luge.control.' + sys.argv[1]); print(s.recv(999)[16:].decode())")
    with serving("control") as server:
        done = run("/usr/bin/python3", "-c", client, server.pid, user=65534, cwd="/")
        assert "only its own user and root" in done.stdout


def test_control_outlives_the_closing_of_every_descriptor():
    with serving("ring=64K output=own control") as server:
        server.ask("c")
        wait_until(lambda: not luge("snap", server.pid, status=None).returncode)
        assert Trace().calls("handle")


def test_a_hundred_live_recordings_leak_nothing():
    modes = [["--ring", "64K"], ["--profile"], ["--budget", "5%"], ["--alloc"]]
    with serving("control") as server:
        for number in range(108):
            if number == 8:
                before = json.loads(server.ask("u"))
            luge("record", "-p", server.pid, "--for", "100ms" if number < 8 else "2ms",
                 "--max-size", "4M", *modes[number % 4])
        for name in "descriptors", "threads":
            wait_until(lambda: json.loads(server.ask("u"))[name] <= before[name])
        after = json.loads(server.ask("u"))
        assert after["mappings"] <= before["mappings"] + 4
        assert after["mapped"] <= before["mapped"] + (512 << 10)
        assert after["resident"] <= before["resident"] + (1 << 20)


def test_our_threads_do_not_keep_a_finished_program_alive():
    run(build("recording/server.c"), "main_thread_leaves",
        env={"LUGE_OPTIONS": "output=x control budget=5%"})
    assert Trace("x").calls("handle") == 50 + 7
