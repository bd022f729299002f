"""A flight recorder leaves its program its memory, and never holds it up."""
import pytest
from harness import Trace, build, run

RING = {"LUGE_OPTIONS": "output=luge.trace ring=8M when=parse>1min"}


@pytest.fixture
def program():
    return build("recording/footprint.c")


@pytest.mark.native("/proc shows qemu's own memory")
@pytest.mark.parametrize("options", ["", "ring=8M when=parse>1min", "ring=1G"])
def test_an_idle_thread_reserves_next_to_nothing(program, options):
    untraced = run(program, "idle_threads").stdout.split()
    traced = run(program, "idle_threads",
                 env={"LUGE_OPTIONS": f"output=luge.trace {options}"}).stdout.split()
    assert Trace().calls("parse") == 201 * 10
    assert all(int(kib) - int(before) <= 48 for before, kib in zip(untraced, traced, strict=True))


@pytest.mark.native("/proc shows qemu's own memory")
def test_a_ring_is_not_held_by_mlockall(program):
    locked_kib = int(run(program, "locked_memory",
                         env={"LUGE_OPTIONS": "output=luge.trace ring=4M"}).stdout)
    assert Trace().calls("parse") > 180000
    assert locked_kib < 256


def test_a_snapshot_holds_up_neither_fork_nor_patching(program):
    run(program, "snapshot_and_fork", env=RING)
    assert len(Trace("saved").report["threads"]) == 8
