"""With no room the storing stops, the loss is counted and told once, and the program finishes."""
import os
import re
import resource
from pathlib import Path

import pytest
from harness import Trace, command_line, luge, record, record_line, run
from small_disk import on_small_disk

from .verdict import MACHINE, assert_accounted_for, program

BAD_PATHS = ["missing/luge.trace", "file/luge.trace", "folder", "n" * 300]


def traced(*words, options="output=disk/luge.trace"):
    return ["env", f"LUGE_OPTIONS={options}", *command_line(program("processes.c"), *words)]


def assert_lossy(trace, cause):
    assert_accounted_for(trace)
    assert trace.report["lost"] > 0
    assert trace.calls("before") == 100
    assert len(trace.stderr.splitlines()) == 1
    assert re.search(cause, trace.stderr)
    done = luge("report", trace.path)
    assert "lost" in done.stdout + done.stderr


@pytest.mark.parametrize("size", ["192k", "256k", "448k"])
def test_disk_fills_up(size):
    assert_lossy(Trace(done=on_small_disk(size, *traced("plain"))), "disk|space")


def test_program_fills_the_disk():
    assert_lossy(Trace(done=on_small_disk("2m", *traced("fill_disk", "disk/own"))), "disk|space")


@pytest.mark.parametrize("options", ["--ring 8M", "--profile", "--ring 1M --when after>1ns"])
def test_program_fills_the_disk_under_other_ways_to_store(options):
    line = record_line(program("processes.c"), "fill_disk", "disk/own",
                       options=["-o", "disk/luge.trace", *options.split()])
    trace = Trace(done=on_small_disk("2m", *line))
    assert trace.report["lost"] > 0


def test_disk_is_full_from_the_start():
    done = on_small_disk("64k", *traced("plain"), before="head -c 65536 /dev/zero >disk/own")
    assert "expect after" in done.stdout
    assert len(done.stderr.splitlines()) == 1
    assert "disk/luge.trace" in done.stderr


@pytest.mark.parametrize("size", [0, 65536, 448 << 10])
def test_program_limits_its_file_size(size):
    done = run(*traced("limit_file_size", size, options="output=luge.trace"))
    assert_lossy(Trace(done=done), "limit")


@pytest.mark.parametrize("size", [0, 100, 4096, 65536])
def test_file_size_is_limited_from_the_start(size):
    done = run(*traced("plain", options="output=luge.trace"),
               preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)))
    assert "expect after" in done.stdout
    assert len(done.stderr.splitlines()) == 1


@pytest.mark.parametrize("kib", [200, 256, 450])
def test_max_size_is_kept(kib):
    trace = Trace(done=run(*traced("plain", options=f"output=luge.trace max_size={kib}K")))
    assert_lossy(trace, "max_size")
    assert kib * 1024 / 4 < trace.path.stat().st_size <= kib * 1024


def test_max_size_holds_for_all_processes_together():
    trace = record(program("processes.c"), "fork", "fork", "exit", options=["--max-size", "448K"])
    assert_accounted_for(trace)
    assert trace.path.stat().st_size <= 448 << 10
    assert "lost" in trace.stderr


@pytest.fixture
def obstacles():
    Path("file").touch()
    Path("folder").mkdir()
    yield
    assert Path("folder").is_dir()


@pytest.mark.parametrize("path", BAD_PATHS, ids=lambda path: path[:20])
def test_recorder_names_an_unusable_output_and_does_not_run_the_program(obstacles, path):
    done = run(*record_line(program("processes.c"), "plain", options=["-o", path]), status=None)
    assert done.returncode != 0
    assert path[:100] in done.stderr
    assert done.stdout == ""


@pytest.mark.parametrize("options", [*(f"output={path}" for path in BAD_PATHS), "outptu=x"],
                         ids=lambda options: options[:30])
def test_runtime_warns_once_and_leaves_errno_alone(obstacles, options):
    done = run(program("conventions.c", *MACHINE), "error_number", env={"LUGE_OPTIONS": options})
    assert len(done.stderr.splitlines()) == 1
    assert options.removeprefix("output=").split("=")[0][:100] in done.stderr


def test_output_that_is_no_regular_file_is_left_in_place():
    os.mkfifo("pipe")
    done = run(*traced("plain", options="output=pipe"))
    assert "pipe" in done.stderr
    assert Path("pipe").is_fifo()
