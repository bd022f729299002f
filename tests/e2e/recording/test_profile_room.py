"""Call trees and XRay's logs take memory as they need it, and go on when there is room again."""
import resource
from pathlib import Path

import pytest
from harness import Trace, build, run

pytestmark = pytest.mark.native("qemu does not pass limits on memory to the kernel")

PROFILE = {"LUGE_OPTIONS": "output=luge.trace profile"}
THREADS, DEEP, REFUSED_CALLS = 200, 3000, 100000


def program():
    return build("recording/profile_room.c", "-Wl,--wrap=luge_direct_getrlimit")


@pytest.mark.parametrize("limit", [resource.RLIMIT_AS, resource.RLIMIT_DATA], ids=["as", "data"])
def test_idle_threads_reserve_next_to_nothing_for_a_profile(limit):
    done = run(program(), "idle_threads", env=PROFILE,
               preexec_fn=lambda: resource.setrlimit(limit, (256 << 20, 256 << 20)))
    assert not done.stderr and Trace().calls("work") == THREADS
    assert int(done.stdout) < 16 * resource.getpagesize()


@pytest.mark.parametrize("mode", ["xray-basic", "xray-profiling"])
def test_idle_threads_reserve_little_for_an_xray_log(mode):
    """The basic log has a buffer for each thread, of the size that its options give."""
    done = run(program(), "idle_threads", env={
        "XRAY_OPTIONS": f"patch_premain=true xray_mode={mode} xray_logfile_base=log."})
    assert list(Path().glob("log.*"))
    assert int(done.stdout) < (32 << 10) + 16 * resource.getpagesize()


@pytest.mark.parametrize("has_tree", [0, 1], ids=["at the first event", "later"])
@pytest.mark.parametrize("limit, cause", [("memory", "no memory"), ("file", "size limit")])
def test_a_profile_names_what_it_lacks_and_resumes(limit, cause, has_tree):
    done = run(program(), "no_room_for_a_while", limit, has_tree, env=PROFILE)
    trace = Trace()
    assert len(done.stderr.splitlines()) == 1 and cause in done.stderr
    assert trace.calls("afterwards") == 100 and trace.calls("descend") >= DEEP
    made = has_tree + 2 * DEEP + REFUSED_CALLS + 100
    assert trace.report["lost"] == 2 * (made - sum(trace.counts().values())) > 0


def test_a_profile_without_room_does_not_try_again_at_every_event():
    done = run(program(), "no_room_for_a_while", "file", 0, env=PROFILE)
    assert 0 < int(done.stdout) < REFUSED_CALLS // 100
