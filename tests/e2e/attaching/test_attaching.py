"""`luge record -p` on processes that do not have `control`."""
import json
import os
import re
import shutil
import tempfile
from pathlib import Path

import pytest
from harness import SHARED_RUNTIME, Trace, luge_line, run, wait_until

from .targets import (RUNTIMES, busy, needs_ptrace, only_child, record_briefly, recording, running,
                      unshare)

pytestmark = needs_ptrace

SEVEN_EACH = {"handle": 7, "parse": 7, "lookup": 7}


def assert_recorded_and_left(target):
    assert target.ask() == "000"
    before = target.holdings()
    for _ in range(2):
        with recording(target):
            assert target.ask() == "111"
        assert Trace().counts() == SEVEN_EACH and target.ask() == "000"
        wait_until(lambda: target.holdings() == before)


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_a_process_is_recorded_and_left_no_thread_or_descriptor(runtime):
    with running(*busy("idle", runtime=runtime)) as target:
        assert_recorded_and_left(target)


@pytest.mark.parametrize("flags", [["-no-pie"], ["-fuse-ld=lld", "-Wl,--hash-style=sysv"]],
                         ids=" ".join)
@pytest.mark.parametrize("runtime", ["none", "archive"])
def test_however_it_was_linked(flags, runtime):
    with running(*busy("idle", *flags, runtime=runtime)) as target:
        assert_recorded_and_left(target)


def test_a_program_that_the_dynamic_linker_was_told_to_run():
    command = busy("idle")
    linker = re.search(r"interpreter: (.*)]", run("llvm-readelf-22", "-l", command[0]).stdout)[1]
    with running(linker, *command) as target:
        assert_recorded_and_left(target)


def test_a_program_whose_first_thread_has_ended():
    with running(*busy("first_thread_ends")) as target, recording(target):
        assert target.ask() == "111"


@pytest.mark.parametrize("library", ["libjemalloc.so.2", "libtcmalloc_minimal.so.4"])
def test_a_program_with_another_allocator(library):
    with running(*busy("alone"), env={"LD_PRELOAD": library}) as target:
        for _ in range(5):
            record_briefly(target)
        with recording(target):
            assert target.ask() == "111"


def test_a_program_without_sleds_takes_the_request():
    with running(*busy("idle", "-fno-xray-instrument")) as target:
        record_briefly(target)
        assert "libluge" in target.proc("maps").read_text() and Path("luge.trace").exists()


def test_its_own_recording_waits_and_goes_on():
    env = {"LUGE_OPTIONS": "output=own only=parse"}
    with running(*busy("idle", runtime="archive"), env=env) as target:
        assert target.ask() == "010"
        with recording(target, "--only", "lookup"):
            assert target.ask() == "001"
        assert target.ask() == "010"
    assert Trace().counts() == {"lookup": 7} and Trace("own").counts() == {"parse": 14}


def test_options_that_lay_in_the_environment_start_nothing():
    env = {"LUGE_OPTIONS": "output=own control", "XRAY_OPTIONS": "patch_premain=true"}
    with running(*busy("idle"), env=env) as target:
        assert_recorded_and_left(target)
    assert not Path("own").exists()


def test_control_needs_no_ptrace():
    with running(*busy("idle", runtime="archive"), env={"LUGE_OPTIONS": "control"}) as target:
        tracing = ["strace", "-f", "-e", "trace=ptrace", "-o", "calls"]
        run(*tracing, *luge_line("record", "-p", target.pid, "--for", "1ms"))
        assert "ptrace(" not in Path("calls").read_text()


def test_a_library_that_comes_later_is_traced_from_its_constructor_on():
    with running(*busy("idle")) as target:
        with recording(target):
            target.ask("l")
        assert Trace().counts() == {**SEVEN_EACH, "in_plugin": 3, "while_loading": 1,
                                    "while_unloading": 1}
        assert target.ask("l") == "000"


def test_a_child_is_born_untraced_and_with_one_thread():
    with running(*busy("idle")) as target, recording(target):
        assert target.ask("f") == "111"


def test_a_second_command_is_told_of_the_first():
    with running(*busy("idle")) as target, recording(target):
        assert "another" in record_briefly(target, "-o", "second", status=1).stderr
        assert target.ask() == "111" and not Path("second").exists()


@pytest.mark.parametrize("options", ["", "control"])
def test_a_process_in_other_namespaces(options):
    """The runtime's file is hidden from it, unless it has the runtime linked."""
    hide = f'mount -t tmpfs none {SHARED_RUNTIME.resolve().parent} && exec "$@"'
    container = unshare("--pid", "--fork", "--mount-proc", "--net")
    command = busy("idle", runtime="archive" if options else "none")
    with running(*container, "sh", "-c", hide, "-", *command,
                 env={"LUGE_OPTIONS": options}) as target:
        assert target.pid == 1
        target.pid = only_child(target.child.pid)
        assert_recorded_and_left(target)
        assert ("memfd:libluge" in target.proc("maps").read_text()) == (not options)


@pytest.mark.root("to be another user")
def test_root_records_another_user():
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        os.chmod(folder, 0o755)
        program = shutil.copy(busy("idle")[0], folder)
        with running(program, "idle", user=65534, group=65534, cwd="/") as target:
            assert_recorded_and_left(target)


def usage(target):
    return json.loads(target.ask("u"))


def stays_flat(target, times, untouched):
    def settled():
        for name in "descriptors", "threads":
            wait_until(lambda: usage(target)[name] == untouched[name])
        return usage(target)

    before = settled()
    for _ in range(times):
        record_briefly(target, "--ring", "64K")
    assert target.ask() == "000"
    return settled()["mappings"] <= before["mappings"] + 4


@pytest.mark.parametrize("scenario, times", [("threaded", 100), ("alone", 20)])
def test_many_attachments_leave_a_busy_process_correct_and_leak_nothing(scenario, times):
    with running(*busy(scenario)) as target:
        untouched = usage(target)
        with recording(target, "--ring", "64K"):
            assert target.ask() == "111"
        # The C library adds a stack or an arena the first time that one more thread overlaps.
        assert any(stays_flat(target, times, untouched) for _ in range(3))


def test_a_process_whose_threads_come_and_go():
    with running(*busy("births")) as target:
        for _ in range(20):
            record_briefly(target, "--ring", "64K")
        assert target.ask() == "000"
