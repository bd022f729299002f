"""`luge record -p` and `luge snap`, on servers that the tests start."""
import contextlib
import fcntl
import json
import os
import random
import signal
import socket
import struct
import time
from pathlib import Path

import pytest
from e2e.attaching.targets import Target
from harness import Trace, build, finish, luge, luge_line, run, start, wait_until
from layout import EVENTS_CHUNK, HEADER_SIZE, NOTE_CHUNK, chunks, header_field

pytestmark = pytest.mark.native("qemu's own threads and sockets stand in between")

RECORD = 0x4c550001
FAILED = 0x4c550005
UNKNOWN = 0x4c5500ff
HAS_PATCHED = struct.pack("<I", 2)


class Server(Target):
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
    """The server is patched while the block runs, unless the block ends the command itself."""
    with start(*luge_line("record", "-p", server.pid, *options)) as command:
        assert "Ctrl-C" in command.stderr.readline()
        yield command
        if command.returncode is None:
            command.send_signal(signal.SIGINT)
            finish(command)


def stop(child):
    child.send_signal(signal.SIGSTOP)
    assert os.WIFSTOPPED(os.waitpid(child.pid, os.WUNTRACED)[1])


def empty_trace():
    """A header, as a command writes it."""
    header = struct.pack("<8sIIQI36xQ", b"\x89LUGE\r\n\x1a", 1, HEADER_SIZE, 1, 2, HEADER_SIZE)
    Path("luge.trace").write_bytes(header.ljust(HEADER_SIZE, b"\0"))
    return open("luge.trace", "r+b")


def test_a_running_process_is_recorded_and_left_as_it_was():
    with serving("control") as server:
        assert server.ask() == "000" and not os.listdir()
        for only in "parse", "lookup":
            with recording(server, "--only", only, "--ring", "1M"):
                server.ask()
            assert set(Trace().counts()) == {only} and server.ask() == "000"


def test_a_recording_lasts_as_long_as_it_was_asked_to():
    with serving("control") as server:
        began = time.monotonic()
        luge("record", "-p", server.pid, "--for", "300ms", "--ring", "64K")
        assert time.monotonic() - began >= 0.3 and server.ask() == "000"


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_ending_the_command_unpatches(ending):
    with serving("control") as server, recording(server, "--ring", "64K") as command:
        assert server.ask() == "111"
        command.send_signal(ending)
        finish(command, 0 if ending == signal.SIGINT else -ending)
        wait_until(lambda: server.ask() == "000")
        assert Trace().calls("handle")


def test_the_deadline_holds_while_the_command_is_stopped():
    """This test is the command, and does nothing once it has sent its request."""
    options = b"ring=64K"
    request = struct.pack("<IIQ", RECORD, len(options), 100_000_000) + options
    with serving("control") as server, empty_trace() as trace:
        stop(server.child)
        with server.connect() as channel:
            socket.send_fds(channel, [request], [trace.fileno()])
            server.child.send_signal(signal.SIGCONT)
            wait_until(lambda: any(chunk.type == NOTE_CHUNK and chunk.body.startswith(HAS_PATCHED)
                                   for chunk in chunks()))
            wait_until(lambda: server.ask() == "000")


@pytest.mark.parametrize("words", [["snap"], ["record", "--for", "1s", "-p"]], ids=" ".join)
def test_a_stopped_process_is_named_and_no_trace_is_displaced(words):
    for name in "luge.trace", "luge.trace.old":
        Path(name).write_text(name)
    with serving("output=own ring=64K control") as server:
        stop(server.child)
        assert "it is stopped" in luge(*words, server.pid, status=1).stderr
        server.child.send_signal(signal.SIGCONT)
    assert all(Path(name).read_text() == name for name in ("luge.trace", "luge.trace.old"))


def test_a_process_that_stops_during_a_recording_is_named():
    with serving("control") as server, recording(server, "--ring", "64K") as command:
        stop(server.child)
        command.send_signal(signal.SIGINT)
        assert "it is stopped" in finish(command).stderr
        server.child.send_signal(signal.SIGCONT)


def test_a_file_that_is_slow_to_make_does_not_tire_the_process():
    """The process waits half a second for a request."""
    with serving("output=own ring=64K control") as server, open("saved.naming", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with start(*luge_line("snap", server.pid, "-o", "saved")) as command:
            wait_until(lambda: list(Path().glob("saved.????????")))
            time.sleep(1)
            lock.close()
            finish(command)
        assert Trace("saved").calls("handle")


@contextlib.contextmanager
def container(signature):
    """A server with the pid 1. Gives the words that run a command beside it."""
    unshare = ["unshare", "--user", "--map-root-user", "--pid", "--fork", "--mount-proc"]
    if run(*unshare, "true", status=None).returncode:
        pytest.skip("cannot make namespaces here")
    env = {"LUGE_OPTIONS": f"output=own{signature} ring=64K control"}
    with start(*unshare, build("recording/restarts.c"), "serve", signature, env=env) as child:
        assert child.stdout.readline()
        inner = Path(f"/proc/{child.pid}/task/{child.pid}/children").read_text().strip()
        yield ["nsenter", "--target", inner, "--user", "--preserve-credentials", "--pid"]
        assert not finish(child).stderr


def test_containers_that_share_a_network_and_a_pid_are_each_reached():
    with container(5) as first, container(6) as second:
        for inside, signature in (first, 5), (second, 6):
            run(*inside, *luge_line("snap", 1))
            assert Trace().calls("signature") == signature


def test_no_file_goes_to_a_process_that_has_taken_the_name():
    with serving("") as server, socket.socket(socket.AF_UNIX) as impostor:
        impostor.bind(f"\0luge.control.{server.pid}")
        impostor.listen()
        assert "has taken the place" in luge("snap", server.pid, status=1).stderr
        assert impostor.accept()[0].recv(16) == b"" and not os.listdir()


def test_the_flight_recorder_waits_for_a_live_recording_and_goes_on():
    with serving("output=own ring=64K only=parse control") as server:
        for _ in range(3):
            with recording(server, "--only", "lookup", "--ring", "64K"):
                assert server.ask() == "001"
                second = luge("record", "-p", server.pid, "-o", "second", status=1)
                assert "another" in second.stderr and not os.path.exists("second")
            assert server.ask() == "010" and set(Trace().counts()) == {"lookup"}
            luge("snap", server.pid, "-o", "saved")
            assert set(Trace("saved").counts()) == {"parse"}
            assert os.path.getsize("own") < 200 << 10


def interrupt_own_recording(options, seconds=0):
    """Of five calls, the server's own recording sees the first and last whole, the second's entry
    and the fourth's exit. Returns the most nanoseconds that it can have been active."""
    build("recording/server.c")
    began = time.monotonic_ns()
    with serving(f"output=own control {options}", "one_call_for_each_byte") as server:
        server.ask()
        with recording(server):
            interrupted = time.monotonic_ns()
            server.ask()
            time.sleep(seconds)
            server.ask()
            resumed = time.monotonic_ns()
        server.ask()
    return interrupted - began + time.monotonic_ns() - resumed


def test_calls_on_either_side_of_a_live_recording_are_not_taken_for_one():
    interrupt_own_recording("")
    assert (Trace("own").calls("await_byte"), Trace("own").unfinished("await_byte")) == (3, 1)


def test_each_slow_call_counts_once_whatever_part_of_it_a_live_recording_takes():
    interrupt_own_recording("ring=64K when=await_byte>1ns")
    assert header_field("slow_calls", "own") == 5


def test_a_profile_leaves_out_the_time_of_a_live_recording():
    active_ns = interrupt_own_recording("profile", seconds=0.6)
    assert 0 < Trace("own").row("await_byte")["total_ns"] <= active_ns


def test_no_old_block_stays_in_the_ring_after_a_live_recording():
    with serving("output=own ring=64K control") as server:
        with recording(server, "--ring", "64K"):
            server.ask()
        resumed = time.monotonic_ns()
        for _ in range(40):
            server.ask()
    assert min(chunk.begun_ns for chunk in chunks("own") if chunk.type == EVENTS_CHUNK) > resumed


def test_a_snapshot_may_ask_for_the_name_of_the_live_file():
    with serving("ring=64K control") as server:
        for number in 1, 2, 3:
            luge("snap", server.pid)
            assert Trace(f"luge.trace.run-{number}").calls("handle")


def test_a_snapshot_claims_none_of_the_slow_calls_of_the_run():
    with serving("output=own when=handle>1ns control") as server:
        server.ask()
        assert header_field("slow_calls", "own")
        assert "slow call" not in luge("snap", server.pid).stderr.splitlines()[-1]


def test_what_is_missing_is_named():
    with serving("") as server:
        assert "LUGE_OPTIONS=control" in luge("snap", server.pid, status=1).stderr
        assert server.ask() == "000"
    with serving("control") as server:
        assert "ring=SIZE" in luge("snap", server.pid, status=1).stderr
    assert not os.listdir()


def test_stalled_and_garbled_clients_harm_nothing():
    generator = random.Random(5)
    messages = [generator.randbytes(generator.randrange(1, 200)) for _ in range(20)]
    messages += [struct.pack("<IIQ", RECORD, size, 0) for size in (0, 5, 1 << 31)]
    messages += 4 * [struct.pack("<IIQ", UNKNOWN, 0, 0)]
    with serving("control") as server, open("junk", "w+") as junk:
        before = json.loads(server.ask("u"))
        with server.connect():
            for message in messages:
                with server.connect() as channel:
                    files = [junk.fileno()] * generator.randrange(4)
                    # On a busy machine the server may tire of waiting, and refuse first.
                    with contextlib.suppress(BrokenPipeError):
                        socket.send_fds(channel, [message], files)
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


def stays_flat(server, modes):
    before = json.loads(server.ask("u"))
    for mode in modes:
        luge("record", "-p", server.pid, "--for", "2ms", "--max-size", "4M", *mode)
    for name in "descriptors", "threads":
        wait_until(lambda: json.loads(server.ask("u"))[name] <= before[name])
    after = json.loads(server.ask("u"))
    return (after["mappings"] <= before["mappings"] + 4
            and after["mapped"] <= before["mapped"] + (512 << 10)
            and after["resident"] <= before["resident"] + (1 << 20))


def test_a_hundred_live_recordings_leak_nothing():
    modes = [["--ring", "64K"], ["--profile"], ["--budget", "5%"], ["--alloc"],
             ["--budget", "5%", "--resolution", "100us"]]
    with serving("control") as server:
        # What the threads keep from one recording to the next, they get by making calls in these.
        for mode in 2 * modes:
            with recording(server, "--max-size", "4M", *mode):
                server.ask()
        # Room to pack in is added the first time that one more thread needs it at once.
        assert any(stays_flat(server, 20 * modes) for _ in range(4))


def test_our_threads_do_not_keep_a_finished_program_alive():
    run(build("recording/server.c"), "main_thread_leaves",
        env={"LUGE_OPTIONS": "output=x control budget=5%"})
    assert Trace("x").calls("handle") == 50 + 7
