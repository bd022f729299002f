"""The Mach-O `luge` command, itself under the loader."""
import json
import os
import struct
from pathlib import Path

import pytest
from building import changed, harden
from e2e.safety.verdict import assert_complete
from harness import Trace, finish, start

from .mac import SOURCES, Mac


@pytest.mark.parametrize("runtime", ["static", None], ids=["static", "inserted"])
def test_record_and_report(mac, runtime):
    trace = Trace(done=mac.run(mac.luge, "record", "--", mac.build("calls.c", runtime=runtime),
                               "threads"))
    assert_complete(trace)
    assert json.loads(mac.run(mac.luge, "report", "--json").stdout) == trace.report


def test_cc_links_a_program_and_a_library_that_are_traced(mac):
    compiler, *flags = mac.compiler()
    for words in ["api.c", "-o", "api"], ["calls.c", "-o", "calls"], [
            "plugin.c", "-dynamiclib", "-o", "plugin.dylib"]:
        done = mac.run(mac.luge, "cc", *flags, SOURCES / words[0], *words[1:], LUGE_CC=compiler)
        assert done.stderr == ""
    assert_complete(Trace(done=mac.run("api", "fragments_keys")))
    assert_complete(mac.trace("calls", "reloads", PLUGIN="plugin.dylib"))


def test_record_passes_on_death_by_signal(mac):
    done = mac.run(mac.luge, "record", "--", mac.build("calls.c"), "killed", status=128 + 9)
    assert_complete(Trace(done=done))


def test_snap_reaches_a_running_process_whose_socket_goes_with_it(mac):
    environment = mac.environment(LUGE_OPTIONS="ring=1M control")
    with start(*mac.line(mac.build("calls.c"), "serves"), env=environment) as server:
        socket = Path(f"/tmp/luge.control.{server.pid}")
        for batches in 1, 2:
            assert server.stdout.readline() == "ready\n"
            mac.run(mac.luge, "snap", server.pid, "-o", "snap.trace")
            assert Trace("snap.trace").counts() == {"leaf": 500 * batches}
            print(end="x", file=server.stdin, flush=True)
        assert socket.is_socket()
        finish(server)
    assert not socket.exists()


def test_record_patches_a_running_process_for_a_while(mac):
    with start(*mac.line(mac.build("calls.c"), "serves"),
               env=mac.environment(LUGE_OPTIONS="control")) as server:
        assert server.stdout.readline() == "ready\n"
        with start(*mac.line(mac.luge, "record", "-p", server.pid),
                   env=mac.environment()) as recorder:
            assert "recording process" in recorder.stderr.readline()
            print(end="x", file=server.stdin, flush=True)
            assert server.stdout.readline() == "ready\n"
            recorder.terminate()
            finish(recorder)
        finish(server, input="x")
    assert Trace().counts() == {"leaf": 500}


@pytest.mark.parametrize("refuses", ["copy", "remap"], ids=["remapped", "in place"])
def test_doctor_passes(mac, refuses):
    assert "ok    patching" in mac.run(mac.luge, "doctor", refuses=refuses, PATH="").stdout


@pytest.mark.parametrize("refuses, why", [("remap copy", "cannot patch"), ("slots", "no place")])
def test_doctor_fails_where_the_system_refuses(mac, refuses, why):
    report = mac.run(mac.luge, "doctor", refuses=refuses, PATH="", status=1).stdout
    assert "FAIL  patching" in report and why in report


def make_arm64e(data):
    struct.pack_into("<I", data, 8, 2)


every_bar = pytest.mark.parametrize("change, cure", [(harden, "codesign --force --sign -"),
                                                     (make_arm64e, "-arch arm64")])


@every_bar
@pytest.mark.parametrize("runtime", ["static", None], ids=["static", "inserted"])
def test_record_says_what_to_do_and_does_not_run_a_barred_program(change, cure, runtime):
    mac = Mac("arm64")
    changed(mac.build("calls.c", runtime=runtime), change).chmod(0o755)
    done = mac.run(mac.luge, "record", "--", "./changed", "plain", status=126)
    assert cure in done.stderr
    assert (done.stdout, os.listdir()) == ("", ["changed"])


@every_bar
def test_record_warns_of_a_barred_program_without_sleds_and_runs_it(change, cure):
    """As it must the system's shell or make, which may start programs that have the runtime."""
    mac = Mac("arm64")
    changed(mac.build("rules.c", "-fno-xray-instrument", runtime=None), change).chmod(0o755)
    done = mac.run(mac.luge, "record", "--", "./changed")
    assert cure in done.stderr.splitlines()[0]
    assert done.stdout == "16384\n"
