"""One run is one file, whatever it forks or execs and whatever a daemon does to itself."""
import signal
from pathlib import Path

import pytest
from harness import Trace, finish, record, record_line, run, start

from .verdict import (MANY, assert_accounted_for, assert_complete, every_way_to_store,
                      linked_and_preloaded, printed, program, record_complete)

FROM_ENVIRONMENT = {"LUGE_OPTIONS": "output=luge.trace"}
needs_wiping = pytest.mark.native("qemu accepts MADV_WIPEONFORK and ignores it")
needs_root = pytest.mark.root("to become another user")


@pytest.fixture
def processes():
    return program("processes.c")


@pytest.mark.parametrize("how, ending", [
    ("fork", "_exit"), ("fork", "exit"), pytest.param("_Fork", "_exit", marks=needs_wiping),
    pytest.param("clone", "_exit", marks=needs_wiping)])
@pytest.mark.parametrize("scenario", ["fork", "fork_in_thread"])
def test_forked_child_has_its_own_events(processes, scenario, how, ending):
    record_complete(processes, scenario, how, ending)


@every_way_to_store
def test_fork_however_events_are_stored(processes, way):
    record_complete(processes, "fork", "fork", "exit", **way)


def test_tree_of_forks_inside_traced_calls(processes):
    trace = record_complete(processes, "fork_tree")
    assert trace.calls("returns_twice") == 31
    assert len({thread["pid"] for thread in trace.report["threads"]}) == 32


def test_fork_while_other_threads_start_and_record(processes):
    record_complete(processes, "fork_amid_threads")


@pytest.mark.native("qemu turns vfork into a fork that shares no memory")
@pytest.mark.parametrize("calls_before", [0, 100])
def test_child_of_vfork_has_its_own_pid(processes, calls_before):
    record_complete(processes, "vfork", calls_before)


@linked_and_preloaded
@pytest.mark.parametrize("how", ["exec", "fork", "vfork", "posix_spawn", "shell"])
def test_new_image_joins_the_run_and_inherits_no_descriptor(how, linked):
    record_complete(program("processes.c", runtime=linked), "start_image", how)
    assert [path.name for path in Path().iterdir()] == ["luge.trace"]


@pytest.mark.parametrize("how", ["exec", "posix_spawn", "shell"])
def test_new_image_joins_a_run_begun_by_the_environment(processes, how):
    assert_complete(Trace(done=run(processes, "start_image", how, env=FROM_ENVIRONMENT)))
    assert [path.name for path in Path().iterdir()] == ["luge.trace"]


@pytest.mark.parametrize("scenario", [
    "failed_exec", "close_descriptors", "replace_descriptors", "no_descriptor_left",
    "change_directory", pytest.param("drop_privileges", marks=needs_root),
    pytest.param("drop_privileges_in_child", marks=needs_root)])
def test_daemon_loses_nothing(processes, scenario):
    record_complete(processes, scenario)


@every_way_to_store
def test_descriptor_closed_in_the_middle_of_a_write_loses_nothing(processes, way):
    record_complete(processes, "close_descriptors_meanwhile", **way)


@pytest.mark.native("under qemu the children take too long")
def test_runtimes_threads_take_no_descriptor_from_a_new_daemon(processes):
    record_complete(processes, "reopen_standard_input", options=["--control"])


def test_relative_output_survives_a_change_of_directory(processes):
    assert_complete(Trace(done=run(processes, "change_directory", env=FROM_ENVIRONMENT)))


@needs_root
@pytest.mark.parametrize("order", ["close first", "close after"])
def test_daemon_that_closes_descriptors_and_drops_privileges_loses_nothing(processes, order):
    record_complete(processes, "drop_privileges", order)


@needs_root
def test_the_file_is_opened_again_before_privileges_go(processes):
    done = run(processes, "drop_privileges", "close first", env=FROM_ENVIRONMENT)
    assert_complete(Trace(done=done))


@needs_root
def test_daemon_that_can_no_longer_open_the_file_counts_its_loss(processes):
    trace = Trace(done=run(processes, "drop_privileges", "close after", env=FROM_ENVIRONMENT))
    assert_accounted_for(trace)
    assert trace.report["lost"]


def test_daemon_outlives_the_recorder(processes):
    with start(*record_line(processes, "daemon")) as recorder:
        assert printed(recorder.stdout.readline(), "waiting")
        assert recorder.wait(60) == 0
        done = finish(recorder)
    assert_complete(Trace(done=done))


@pytest.mark.native("qemu forgets ignored signals at an exec")
@linked_and_preloaded
def test_program_sees_the_same_process_as_untraced(linked):
    binary = program("processes.c", runtime=linked)
    nohup = {"preexec_fn": lambda: [signal.signal(number, signal.SIG_IGN)
                                    for number in (signal.SIGHUP, signal.SIGINT)]}
    untraced = run(binary, "look_around", **nohup).stdout
    assert record(binary, "look_around", **nohup).stdout == untraced


@pytest.mark.native("qemu turns the environment round")
def test_last_variable_stays_where_a_process_title_expects_it(processes):
    record_complete(processes, "set_title")
    assert_complete(Trace(done=run(processes, "set_title", env=FROM_ENVIRONMENT)))


def test_earlier_trace_is_kept(processes):
    record(program("endings.c"), "at_once")
    earlier = Path("luge.trace").read_bytes()
    record_complete(processes, "plain")
    assert Path("luge.trace.old").read_bytes() == earlier


@pytest.mark.parametrize("source, scenario", [("endings.c", "interrupted"),
                                              ("processes.c", "close_then_wait")])
def test_second_run_on_the_same_file_leaves_the_first_alone(processes, source, scenario):
    with start(program(source), scenario, env=FROM_ENVIRONMENT) as first:
        assert printed(first.stdout.readline(), "waiting")
        second = run(processes, "plain", env=FROM_ENVIRONMENT)
        done = finish(first)
    assert_complete(Trace("luge.trace.run-1", second))
    assert Trace("luge.trace.run-1").report["events"] == 2 * (100 + 2 * MANY)
    assert_complete(Trace(done=done))


def test_runs_that_race_for_one_file_never_mix(processes):
    with start(processes, "plain", env=FROM_ENVIRONMENT) as a, \
            start(processes, "plain", env=FROM_ENVIRONMENT) as b, \
            start(processes, "plain", env=FROM_ENVIRONMENT) as c:
        done = [finish(child) for child in (a, b, c)]
    assert Path("luge.trace").exists()
    for path in Path().iterdir():
        trace = Trace(path, done[0])
        assert_complete(trace)
        assert len({thread["pid"] for thread in trace.report["threads"]}) == 1
