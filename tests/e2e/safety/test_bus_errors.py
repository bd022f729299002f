"""Losing pages of the trace does not kill the program, whose own SIGBUS is as it is untraced."""
import os
import shlex
import shutil
import signal
from pathlib import Path

import pytest
from harness import Trace, command_line, finish, luge, record, run, start, wait_until

from .verdict import MANY, program

MODES = ["", "ring=8M", "profile", "ring=1M when=after>1ns", "alloc"]
BTRFS = pytest.mark.root("to mount btrfs from a loop device")


def traced(*words, options="", flags=(), **settings):
    return run(program("bus_errors.c", *flags), *words,
               env={"LUGE_OPTIONS": f"output=luge.trace {options}"}, **settings)


def is_trace(path):
    with open(path, "rb") as file:
        return file.read(5) == b"\x89LUGE"


@pytest.mark.parametrize("options", MODES)
@pytest.mark.parametrize("scenario", ["emptied", "busy_threads"])
def test_emptying_the_trace_is_survived_and_told_once(scenario, options):
    done = traced(scenario, options=options)
    assert len(done.stderr.splitlines()) == 1
    assert "luge.trace" in done.stderr and "cut short" in done.stderr
    assert luge("report", "luge.trace", status=None).returncode != 0


def test_command_survives_too():
    trace = record(program("bus_errors.c", runtime=False), "emptied", status=None)
    assert "cut short" in trace.stderr


@pytest.mark.parametrize("size, options", [(200000, ""), (300000, ""), (300000, "ring=8M"),
                                           (1 << 20, "ring=8M")])
def test_what_is_left_of_a_shortened_trace_is_true(size, options):
    done = traced("shortened", size, options=options)
    trace = Trace(done=done)
    assert len(done.stderr.splitlines()) == 1
    assert trace.path.stat().st_size == size
    # A block that lies before the cut takes events until it is full.
    assert set(trace.counts()) - {"after"} == {"before"}
    assert trace.calls("before") < MANY and 2 * trace.calls("after") + trace.report["lost"] in (
        2 * MANY - 1, 2 * MANY, 2 * MANY + 1)
    assert "events: the file was cut short" in luge("report", trace.path).stderr


@pytest.mark.parametrize("options", ["ring=1M control", "ring=1M when=served>1ns budget=50%",
                                     "control", "profile control"])
def test_all_processes_begin_again_after_each_copytruncate(options):
    def serving():
        if not is_trace("luge.trace"):
            return set()
        return {thread["pid"] for thread in Trace().report["threads"]}

    with start(program("bus_errors.c"), "serve",
               env={"LUGE_OPTIONS": f"output=luge.trace {options}"}) as child:
        pids = {int(child.stdout.readline().split()[1]) for _ in range(3)}
        for _ in range(2):
            shutil.copy("luge.trace", "rotated")
            os.truncate("luge.trace", 0)
            wait_until(lambda: serving() == pids)
        done = finish(child, input="")
    trace = Trace(done=done)
    assert set(trace.counts()) == {"served", "after"}
    assert trace.calls("after") == 300 and trace.report["lost"] == 0
    assert "began again" in luge("report", trace.path).stderr
    assert len(done.stderr.splitlines()) == 2 * 3
    assert sorted(os.listdir()) == ["luge.trace", "rotated"]


def on_disk(kind, *words, options="", flags=()):
    """The command for a scenario whose trace is on a file system of its own."""
    Path("disk").mkdir()
    line = shlex.join(["env", f"LUGE_OPTIONS=output=disk/luge.trace {options}",
                       *command_line(program("bus_errors.c", *flags), *words)])
    script = f" disk && {line} && cp disk/luge.trace ."
    if kind == "tmpfs":
        return ["unshare", "--map-root-user", "--mount", "sh", "-c",
                "mount -t tmpfs -o size=8m tmpfs" + script]
    has_btrfs = "btrfs" in Path("/proc/filesystems").read_text()
    if not has_btrfs or not Path("/dev/loop-control").exists():
        pytest.skip("the kernel lacks btrfs or loop devices")
    run("truncate", "-s", "32M", "image")
    run("mkfs.btrfs", "-q", "--mixed", "image")
    return ["unshare", "--mount", "sh", "-c", "mount -o loop image" + script]


def full_disk(kind, options):
    punched = [512 << 10] if kind == "tmpfs" else []
    return on_disk(kind, "full_disk", "disk/luge.trace", "disk/own", *punched, options=options)


DISKS = pytest.mark.parametrize("kind", ["tmpfs", pytest.param("btrfs", marks=BTRFS)])


@DISKS
def test_full_disk_that_needs_room_for_a_store_is_survived(kind):
    done = run(*full_disk(kind, "ring=1M"), input="\n")
    assert done.stderr.count("disk is full or has failed") == 1
    counts = Trace().counts()
    assert counts["before"] > 0 and set(counts) <= {"before", "after"}


@DISKS
def test_recording_begins_again_once_the_disk_has_room(kind):
    with start(*full_disk(kind, "ring=1M control")) as child:
        pid = child.stdout.readline().split()[1]
        wait_until(lambda: not luge("snap", "-o", "asked.luge", pid, status=None).returncode)
        finish(child, input="\n")
    assert Trace().calls("served") == 100
    assert "began again" in luge("report", "luge.trace").stderr


@BTRFS
@pytest.mark.parametrize("scenario, flags, reason", [
    ("show", [], None), ("show", ["-static"], "static"), ("ignored", [], "setting of SIGBUS"),
    ("blocked_in_thread", [], "blocks SIGBUS")])
def test_copy_on_write_disk_draws_a_warning_where_it_could_kill(scenario, flags, reason):
    lines = run(*on_disk("btrfs", scenario, flags=flags)).stderr.splitlines()
    assert [reason in line and "copy-on-write" in line for line in lines] == [True] * bool(reason)


@pytest.mark.parametrize("flags", [
    [], ["-static"], ["-no-pie", "-fno-pic"],
    pytest.param(["-fsanitize=undefined"], marks=pytest.mark.native("no sanitizer for arm64"))],
    ids=["dynamic", "static", "no-pie", "sanitizer"])
@pytest.mark.parametrize("scenario, status", [
    ("own_fault", -signal.SIGBUS), ("sent", -signal.SIGBUS), ("caught", 0),
    ("caught_once", -signal.SIGBUS), ("other_setters", 0), ("reset_in_vfork_child", 0),
    pytest.param("ignored_across_exec", 0, marks=pytest.mark.native("qemu forgets it on exec"))])
def test_program_sees_its_own_disposition(scenario, status, flags):
    plain = run(program("bus_errors.c", *flags), scenario,
                status=None if "-fsanitize=undefined" in flags else status)
    done = traced(scenario, flags=flags, status=plain.returncode)
    assert done.stdout == plain.stdout != ""


def test_program_with_a_handler_never_hears_of_the_trace():
    done = traced("caught_and_emptied", options="ring=1M")
    assert done.stdout == run(program("bus_errors.c"), "caught_and_emptied").stdout
    assert "cut short" in done.stderr
