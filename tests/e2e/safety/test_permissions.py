"""Traces are private, follow no link of a stranger, and set-uid programs write none."""
import os
import shutil
import stat
import tempfile
from pathlib import Path

import pytest
from harness import Trace, command_line, finish, record_line, run, start

from .verdict import NOBODY, assert_accounted_for, printed, program

needs_root = pytest.mark.root("to give files to another user")
both_ways_in = pytest.mark.parametrize("by_recorder", [True, False], ids=["record", "environment"])


def trace_to(path, by_recorder, **settings):
    words = [program("endings.c"), "at_once"]
    if by_recorder:
        return run(*record_line(*words, options=["-o", path]), **settings)
    return run(*command_line(*words), env={"LUGE_OPTIONS": f"output={path}"}, **settings)


def strangers_link(path, target):
    os.symlink(target, path)
    os.lchown(path, NOBODY, NOBODY)


@both_ways_in
@pytest.mark.parametrize("exists", [False, True], ids=["new", "over a public file"])
def test_trace_is_private_whatever_the_umask(by_recorder, exists):
    if exists:
        Path("luge.trace").touch()
        os.chmod("luge.trace", 0o666)
    trace_to("luge.trace", by_recorder, umask=0)
    assert stat.S_IMODE(os.stat("luge.trace").st_mode) == 0o600
    assert Trace().calls("work") == 1


@needs_root
@both_ways_in
@pytest.mark.parametrize("link", ["luge.trace", "luge.trace.old"])
@pytest.mark.parametrize("target", ["precious", "absent"])
def test_nothing_is_written_through_a_strangers_link(by_recorder, link, target):
    Path("precious").write_text("precious")
    if link != "luge.trace":
        trace_to("luge.trace", by_recorder)
    strangers_link(link, target)
    trace_to("luge.trace", by_recorder, status=None)
    assert Path("precious").read_text() == "precious"
    assert not Path("absent").exists()


@needs_root
@both_ways_in
def test_strangers_link_to_a_folder_is_refused(by_recorder):
    Path("precious").mkdir()
    strangers_link("folder", "precious")
    assert "symlink" in trace_to("folder/luge.trace", by_recorder, status=None).stderr
    assert not list(Path("precious").iterdir())


@both_ways_in
def test_nothing_is_written_through_a_hard_link(by_recorder):
    Path("precious").write_text("precious")
    os.link("precious", "luge.trace")
    trace_to("luge.trace", by_recorder, status=None)
    assert Path("precious").read_text() == "precious"


def test_file_swapped_in_while_the_descriptor_is_closed_is_left_alone():
    with start(program("processes.c"), "close_then_wait",
               env={"LUGE_OPTIONS": "output=luge.trace"}) as child:
        assert printed(child.stdout.readline(), "waiting")
        os.rename("luge.trace", "moved")
        Path("precious").write_text("precious")
        os.symlink("precious", "luge.trace")
        done = finish(child)
    assert Path("precious").read_text() == "precious"
    assert_accounted_for(Trace("moved", done))


@needs_root
@pytest.mark.native("qemu does not act on set-uid bits")
@pytest.mark.parametrize("bit", [0, stat.S_ISUID, stat.S_ISGID], ids=["control", "uid", "gid"])
def test_set_id_program_ignores_the_environment(bit):
    # The folders of pytest are closed to other users.
    with tempfile.TemporaryDirectory() as folder:
        if os.statvfs(folder).f_flag & os.ST_NOSUID:
            pytest.skip("the temporary folder is mounted nosuid")
        os.chown(folder, NOBODY, NOBODY)
        binary = shutil.copy(program("endings.c"), folder)
        os.chown(binary, NOBODY, NOBODY)
        os.chmod(binary, 0o755 | bit)
        run(binary, "at_once", cwd=folder, env={"LUGE_OPTIONS": "output=luge.trace"})
        assert Path(folder, "luge.trace").exists() == (bit == 0)
        run(binary, "at_once", cwd=folder,
            env={"XRAY_OPTIONS": "patch_premain=true xray_mode=xray-basic"})
        assert bool(list(Path(folder).glob("xray-log.*"))) == (bit == 0)
