"""Runs that name the same output: health checks, crash loops and overlapping restarts."""
import contextlib
import fcntl
import mmap
import os
import shutil
import signal
import struct
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import Trace, build, finish, luge, record_line, run, start, wait_until

OPTIONS = {"LUGE_OPTIONS": "output=luge.trace ring=64K"}
NOBODY = 65534
VERSION_1 = {"LUGE_OPTIONS": "output=luge.trace"}
KILLED = -signal.SIGKILL
COUNTERS_AT = 160  # `begun` and `ended`, in the run chunk
CHECK = 1  # the signature of runs that do not matter


def program():
    return build("recording/restarts.c")


def check(signature=CHECK, env=OPTIONS):
    assert not run(program(), "check", signature, env=env).stderr


def crash(signature=CHECK, env=OPTIONS):
    run(program(), "crash", signature, env=env, status=KILLED)


@contextlib.contextmanager
def serving(signature, options=""):
    env = {"LUGE_OPTIONS": f"{OPTIONS['LUGE_OPTIONS']} {options}"}
    with start(program(), "serve", signature, env=env) as server:
        assert server.stdout.readline()
        yield server


def order(server, byte):
    server.stdin.write(byte)
    server.stdin.flush()
    assert server.stdout.readline()


def kill(server):
    server.kill()
    finish(server, KILLED)


def owner(path="luge.trace"):
    return Trace(path).calls("signature")


def owners(pattern="luge.trace*"):
    return sorted(owner(path) for path in Path().glob(pattern))


def forget_counts(path="luge.trace"):
    """As the first release leaves a file that today's command made for it."""
    with open(path, "r+b") as file:
        file.seek(COUNTERS_AT)
        file.write(struct.pack("<II", 0, 0))


def test_runs_that_end_well_leave_the_last_two_traces():
    for signature in range(1, 5):
        check(signature)
    assert sorted(os.listdir()) == ["luge.trace", "luge.trace.old"]
    assert (owner(), owner("luge.trace.old")) == (4, 3)


@pytest.mark.parametrize("closes_all", [False, True], ids=["plain", "daemon"])
def test_a_service_keeps_its_name_and_health_checks_leave_little(closes_all):
    with serving(77) as server:
        if closes_all:
            order(server, "c")
        for signature in range(1, 21):
            check(signature)
        assert owner() == 77
        assert len(os.listdir()) == 5 and 20 in owners("luge.trace.run-*")
        finish(server)


@pytest.mark.native("the maps that tell are qemu's")
@pytest.mark.parametrize("options", ["ring=64K", "profile"])
def test_a_daemon_keeps_its_name_on_an_overlay(options):
    """There the lock goes with the last descriptor, even though the file is still mapped."""
    for folder in "lower", "upper", "work", "merged":
        os.mkdir(folder)
    unshare = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    mount = "mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work overlay merged"
    if run(*unshare, mount, status=None).returncode:
        pytest.skip("cannot mount an overlay here")
    script = f"""{mount} && cd merged && mkfifo orders answers || exit
        export LUGE_OPTIONS='output=luge.trace {options}'
        {program()} serve 76 <orders >answers &
        exec 3>orders 4<answers
        printf fc >&3
        read a <&4 && read b <&4 && read c <&4 && wait && {program()} check 2"""
    run(*unshare, script)
    assert (owner("upper/luge.trace"), owner("upper/luge.trace.run-1")) == (77, 2)


def test_no_way_in_displaces_a_service():
    with serving(77) as server:
        done = run(*record_line(program(), "check", 2))
        assert "another run is writing to luge.trace, so this trace goes to luge.trace.run-1" in (
            done.stderr)
        run(program(), "start", 3)
        order(server, "s")
        assert [owner(f"luge.trace.run-{number}") for number in (1, 2, 3)] == [2, 3, 77]
        assert owner() == 77 and len(os.listdir()) == 4


@pytest.mark.native("qemu's own threads and sockets stand in between")
def test_requests_to_a_service_do_not_displace_it():
    with serving(77, "control") as server:
        inode = os.stat("luge.trace").st_ino
        assert "goes to luge.trace.run-1" in luge("snap", server.pid).stderr
        assert "goes to luge.trace.run-2" in luge("record", "-p", server.pid, "--for=1ms").stderr
        assert os.stat("luge.trace").st_ino == inode and owner("luge.trace.run-1") == 77


@pytest.mark.native("qemu's own threads and sockets stand in between")
def test_a_refused_request_gives_a_crash_its_name_back():
    crash(13)
    with start(program(), "serve", 0, env={"LUGE_OPTIONS": "control"}) as server:
        assert server.stdout.readline()
        assert "ring=SIZE" in luge("snap", server.pid, status=1).stderr
    assert os.listdir() == ["luge.trace"] and owner() == 13


@pytest.mark.parametrize("later", [check, crash])
@pytest.mark.parametrize("beside", [False, True], ids=["alone", "beside a service"])
def test_a_crash_survives_ten_starts(later, beside):
    with serving(77) if beside else contextlib.nullcontext():
        crash(13)
        for _ in range(10):
            later()
        assert 13 in owners("luge.trace.died-*")


def test_a_crash_loop_leaves_a_bounded_number_of_the_latest():
    for signature in range(1, 41):
        crash(signature)
    kept = owners()
    assert len(kept) <= 16 and kept[-11:] == list(range(30, 41))


def test_runs_that_die_together_all_survive_ten_starts():
    with contextlib.ExitStack() as stack:
        for server in [stack.enter_context(serving(100 + number)) for number in range(16)]:
            kill(server)
    for _ in range(10):
        crash()
    assert owners() == 10 * [CHECK] + list(range(100, 116))


@pytest.mark.parametrize("ending, name", [(finish, "luge.trace.old"), (kill, "luge.trace.died-1")])
def test_the_next_start_gives_the_name_to_a_server_that_outlived_the_old_one(ending, name):
    with serving(70) as old, serving(71) as new:
        ending(old)
        for _ in range(8):
            check()
        assert (owner(), owner("luge.trace.run-1"), owner(name)) == (71, 71, 70)
        kill(new)
    for _ in range(8):
        check()
    assert owners().count(71) == 1 and 71 in owners("luge.trace.died-*")


@pytest.mark.native("qemu's own threads and sockets stand in between")
def test_a_server_with_a_thread_of_ours_takes_the_name_unaided():
    with serving(70, "control") as old, serving(71, "control"):
        assert owner() == 70
        finish(old)
        wait_until(lambda: os.stat("luge.trace.run-1").st_nlink == 2)
        assert (owner(), owner("luge.trace.old")) == (71, 70)


def test_racing_starts_each_get_a_name_of_their_own():
    check()
    for _ in range(3):
        with contextlib.ExitStack() as stack:
            gate, opener = os.pipe()
            line = ["/bin/bash", "-c", f'read line <&{gate}; exec "$@"', "sh"]
            servers = [stack.enter_context(start(
                *line, *record_line(program(), "serve", 100 + number),
                pass_fds=[gate])) for number in range(12)]
            os.close(opener)
            os.close(gate)
            assert all(server.stdout.readline() for server in servers)
            assert set(range(100, 112)) <= set(owners()) and owner() >= 100
            for server in servers:
                assert "moved or replaced" not in finish(server).stderr


def test_a_start_waits_for_another_that_is_naming_its_file_but_not_for_ever():
    with open("luge.trace.naming", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with start(program(), "check", 5, env=OPTIONS) as child:
            with pytest.raises(subprocess.TimeoutExpired):
                child.wait(0.5)
            finish(child)
    assert os.listdir() == ["luge.trace"] and owner() == 5


def test_the_mark_of_a_writer_does_not_hold_up_the_first_release():
    """That takes this lock as it joins a file."""
    with serving(77), open("luge.trace", "r+b") as file:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


@pytest.mark.native("qemu runs no arm64 program from a shell")
@pytest.mark.parametrize("beside", [False, True], ids=["alone", "beside a service"])
def test_a_program_finds_its_run_after_exec_wherever_that_has_moved(beside):
    with serving(70) if beside else contextlib.nullcontext() as old, serving(71) as server:
        if old:
            finish(old)
            check()
        order(server, "x")
        check()
        assert not finish(server, input="\n").stderr
    joined = [path for path in Path().iterdir() if Trace(path).calls("after_exec")]
    assert [owner(path) for path in joined] == [71]


def test_a_file_without_counts_is_judged_by_its_notes():
    crash(13, VERSION_1)
    forget_counts()
    check(2, VERSION_1)
    forget_counts()
    check(3)
    assert [owner(f"luge.trace{end}") for end in ("", ".old", ".died-1")] == [3, 2, 13]


@pytest.mark.native("the maps that tell are qemu's")
def test_a_writer_without_the_lock_is_found_by_its_pid():
    """The first release takes no lock. This process stands in for a program with that runtime."""
    crash(13, VERSION_1)
    forget_counts()
    with open("luge.trace", "r+b") as file, mmap.mmap(file.fileno(), 0) as data:
        process = data.find(b"Chnk" + struct.pack("<I", 1))
        struct.pack_into("<I", data, process + 32, os.getpid())
        check(2)
        assert (owner(), owner("luge.trace.run-1")) == (13, 2)
    check(3)
    assert (owner(), owner("luge.trace.died-1")) == (3, 13)


def test_a_live_file_that_the_first_release_moved_aside_is_not_deleted():
    with serving(77):
        os.rename("luge.trace", "luge.trace.old")
        Path("luge.trace").touch()
        check()
        check()
        assert (owner(), owner("luge.trace.old")) == (77, 77)


@pytest.mark.root("to be another user")
@pytest.mark.native("the other user cannot run qemu's files")
def test_a_user_who_cannot_read_a_trace_harms_it_no_more_than_its_owner():
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        os.chmod(".", 0o777)
        shutil.copy(program(), "restarts")
        with serving(77) as server:
            run("./restarts", "check", CHECK, user=NOBODY, env=OPTIONS)
            assert (owner(), owner("luge.trace.run-1")) == (77, CHECK)
            kill(server)
        for _ in range(3):
            run("./restarts", "check", CHECK, user=NOBODY, env=OPTIONS)
        assert owners("luge.trace.died-*") == [77]
