"""Patching beneath running threads, by both routes, and the flight recorder."""
import pytest
from e2e.safety.verdict import assert_complete
from harness import Trace

ROUNDS, THREADS, CALLS = 20, 3, 1000

every_route = pytest.mark.parametrize("refuses", ["copy", "remap"], ids=["remapped", "in place"])


@every_route
@pytest.mark.parametrize("runtime", ["static", "shared"])
def test_toggling_under_load_loses_no_other_call(mac, runtime, refuses):
    trace = Trace(done=mac.run(mac.build("api.c", runtime=runtime), "toggles", refuses=refuses))
    assert_complete(trace)
    # In each round, each thread runs a whole lap with the function on, and one with it off.
    laps = ROUNDS * THREADS * CALLS
    assert laps <= trace.calls("toggled") <= trace.calls("steady") - laps


@every_route
def test_starting_and_stopping_under_load(mac, refuses):
    mac.run(mac.build("api.c"), "restarts", refuses=refuses)
    for round in range(ROUNDS):
        trace = Trace(f"{round}.trace")
        assert trace.calls("counted") == round + 1
        assert trace.calls("steady") >= THREADS * CALLS


def test_snapshots_of_rings_that_are_being_written(mac):
    mac.run(mac.build("api.c"), "snapshots")
    for round in range(ROUNDS):
        trace = Trace(f"{round}.trace")
        assert trace.calls("counted") == 100 * (round + 1)
        assert len(trace.report["threads"]) == 1 + THREADS
        # A call takes 20 bytes.
        assert 0 < trace.calls("steady") + trace.calls("toggled") <= THREADS * (128 << 10) / 20
    assert Trace("latest.trace").counts() == {"counted": 33}


@pytest.mark.parametrize("refusal", ["seal", "remap copy"])
def test_refusal_is_explained_and_a_later_start_works(mac, refusal):
    trace = Trace(done=mac.run(mac.build("api.c"), "recovers", REFUSAL=refusal))
    assert "cannot patch" in trace.stderr and "hardened runtime" in trace.stderr
    assert_complete(trace)


@pytest.mark.parametrize("runtime", ["static", "shared"])
def test_llvm_api_calls_a_handler(mac, runtime):
    done = mac.run(mac.build("api.c", runtime=runtime), "uses_llvm_api")
    assert done.stdout == "10 entries, 10 exits\n"
