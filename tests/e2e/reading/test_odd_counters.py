"""Times agree with the program's own clock when the CPU's counter does not."""
import json

import pytest
from harness import Trace, build, luge, record

pytestmark = [pytest.mark.cpu("x86_64"), pytest.mark.native("traps RDTSC")]

# A reading of a trapped counter takes a signal, so the two clocks are paired less exactly.
TOLERANCE = 0.02


def play(*words, options=()):
    return record(build("reading/odd_counter.c"), *words, options=options,
                  env={"LUGE_CLOCK": "counter"})


def assert_true_times(output, time_of):
    lines = [line.split() for line in output.splitlines()]
    assert [name for name, _, _ in lines] == ["before", "after"]
    for name, inside, outside in lines:
        assert int(inside) * (1 - TOLERANCE) <= time_of(name) <= int(outside) * (1 + TOLERANCE)


@pytest.mark.parametrize("options", [[], ["--profile"], ["--ring", "1M"]],
                         ids=["events", "profile", "ring"])
@pytest.mark.parametrize("oddity", ["slow_child", "suspend"])
def test_calls_keep_their_true_times(oddity, options):
    trace = play(oddity, options=options)
    assert_true_times(trace.stdout, lambda name: trace.row(name)["total_ns"])
    assert "stepped back" not in luge("report").stderr


def test_a_snapshot_after_a_suspend_has_true_times():
    trace = play("suspend", "snapshot.trace", options=["--ring", "1M"])
    assert_true_times(trace.stdout, lambda name: Trace("snapshot.trace").row(name)["total_ns"])


@pytest.mark.parametrize("oddity", ["slow_child", "suspend"])
def test_slow_calls_have_their_true_times(oddity):
    trace = play(oddity, options=["--ring", "1M", "--when", "before>1ms", "--when", "after>1ms"])

    def time_of(name):
        [call] = json.loads(luge("slowest", "--json", name).stdout)["calls"]
        return call["duration_ns"]

    assert_true_times(trace.stdout, time_of)


def test_a_counter_that_steps_back_draws_a_warning():
    play("step_back")
    assert "the CPU's counter stepped back" in luge("report").stderr
