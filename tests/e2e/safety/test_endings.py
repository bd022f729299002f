"""However a process ends, every event is in the file."""
import os
import signal
from pathlib import Path

import pytest
from harness import Trace, finish, luge, record, record_line, run, start

from .verdict import assert_complete, every_way_to_store, printed, program, record_complete

STATUS = {
    "exit": 3, "_exit": 3, "quick_exit": 3, "exec": 3,
    "abort": 128 + signal.SIGABRT, "fault": 128 + signal.SIGSEGV, "overflow": 128 + signal.SIGSEGV,
    "term": 128 + signal.SIGTERM, "kill": 128 + signal.SIGKILL,
}


def progress():
    return int.from_bytes(Path("progress").read_bytes(), "little")


@pytest.mark.parametrize("link", ["-pie", "-no-pie", "-static"])
def test_program_that_returns_at_once(link):
    assert record_complete(program("endings.c", link), "at_once").report["events"] == 2


@pytest.mark.parametrize("scenario", ["with_live_threads", "main_thread_first"])
def test_threads_that_outlive_main(scenario):
    record_complete(program("endings.c"), scenario)


@pytest.mark.parametrize("where", ["in_main", "in_thread", "in_child"])
@pytest.mark.parametrize("how", STATUS)
def test_sudden_end(how, where):
    record_complete(program("endings.c"), where, how, status=STATUS[how])


@every_way_to_store
def test_kill_with_no_recorder_to_tidy_up(way):
    options = "=".join(way.get("options", [])).replace("=--", " ").replace("--", "")
    done = run(program("endings.c"), "in_main", "kill", status=-signal.SIGKILL,
               env={"LUGE_OPTIONS": f"output=luge.trace {options}", **way.get("env", {})})
    assert_complete(Trace(done=done))


def test_report_shows_where_each_thread_was():
    trace = record(program("endings.c"), "in_main", "fault", status=STATUS["fault"])
    lines = luge("report", trace.path).stdout.splitlines()
    # Once in the table, and once for each thread that was inside.
    assert sum("parked" in line for line in lines) == 1 + 2
    assert sum("die" in line.split() for line in lines) == 1 + 1


def test_stack_overflow_in_traced_code():
    trace = record(program("endings.c"), "traced_overflow", status=STATUS["overflow"])
    assert trace.calls("descend") - progress() in (0, 1)
    assert trace.unfinished("descend") == trace.calls("descend")


@pytest.mark.parametrize("microseconds", [50, 300, 1000, 3000, 10000, 30000])
def test_kill_in_full_flight(microseconds):
    trace = record(program("endings.c"), "killed_while_busy", microseconds, status=STATUS["kill"])
    assert trace.calls("advance") - progress() in (0, 1)
    assert trace.unfinished("advance") <= 1


def test_killing_the_recorder_harms_neither_program_nor_file():
    with start(*record_line(program("endings.c"), "interrupted")) as recorder:
        assert printed(recorder.stdout.readline(), "waiting")
        os.kill(recorder.pid, signal.SIGKILL)
        recorder.wait()
        done = finish(recorder, -signal.SIGKILL)
    assert_complete(Trace(done=done))
