"""What `luge record` owes to the processes of a run."""
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from e2e.safety.verdict import assert_complete
from harness import Trace, run
from terminal import INTERRUPTS, assert_each_interrupt_arrives_once

from .mac import Mac


def test_ctrl_c_and_kill_each_reach_the_program_once(mac):
    assert_each_interrupt_arrives_once(*mac.line(mac.luge, "record", "--", mac.build(INTERRUPTS)),
                                       env=mac.environment())


def test_child_gets_the_inserted_runtime(mac):
    done = mac.run(mac.luge, "record", "--", mac.build("launcher.c", "-fno-xray-instrument",
                                                       runtime=None),
                   mac.build("calls.c", runtime=None), "plain")
    assert_complete(Trace(done=done))


def test_child_of_another_architecture_runs_and_is_told_why_it_is_untraced(mac):
    other = Mac("x86_64" if mac.cpu == "arm64" else "arm64")
    program = other.build("calls.c", runtime=None)
    done = mac.run(mac.luge, "record", "--", *other.line(program, "plain"))
    assert done.stdout == other.run(program, "plain").stdout
    assert f"{program} is not traced: it runs as another architecture" in done.stderr


@pytest.mark.root("to become another user")
def test_process_that_changed_its_user_borrows_the_file():
    """It runs from a folder that the other user can read, and the trace lies in one it cannot."""
    mac = Mac("x86_64")
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        os.chmod(folder, 0o755)
        loader, program = (shutil.copy(file, folder) for file in (mac.loader(),
                                                                  mac.build("calls.c")))
        Path().chmod(0o700)
        done = run(loader, mac.luge, "record", "--", "env", "-u", "DYLD_INSERT_LIBRARIES",
                   "setpriv", "--reuid=65534", loader, program, "plain", env=mac.environment(),
                   umask=0o22)
    assert_complete(Trace(done=done))
