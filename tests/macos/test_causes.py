"""Waits, captured values and `libc` in Mach-O programs."""
import os

import pytest
from e2e.safety.verdict import assert_complete, printed
from harness import Trace, run, start
from slow import slowest


@pytest.mark.parametrize("options", ["", "profile", "resolution=1ms"])
def test_a_sleep_is_blocked(mac, options):
    nap = mac.trace(mac.build("calls.c"), "naps", options=options).row("nap")
    assert nap["blocked_ns"] >= 0.95 * 200e6 and nap["cpu_ns"] <= 0.05 * 200e6


def test_a_rival_on_the_same_cpu_is_preemption(mac):
    pinned = ["taskset", "-c", min(os.sched_getaffinity(0))]
    line = mac.line(mac.build("calls.c"), "spins")
    with start(*pinned, "sh", "-c", "while :; do :; done"):
        done = run(*pinned, *line, env=mac.environment(LUGE_OPTIONS="output=luge.trace"))
    [[off]] = printed(done.stdout, "off")
    spins = Trace().row("spins")
    assert off > 30e6 and spins["preempted_ns"] == pytest.approx(off, rel=0.15)
    assert spins["blocked_ns"] <= 0.15 * off


def test_a_thread_that_sleeps_to_the_end_is_blocked(mac):
    sleeper = mac.trace(mac.build("calls.c"), "leaves_a_sleeper").row("sleeper")
    assert sleeper["blocked_ns"] >= 0.95 * sleeper["self_ns"] > 100e6


def test_values_and_a_bad_pointer(mac):
    mac.trace(mac.build("calls.c"), "looks_up", options="capture=look_up:arg1/s,arg2/f,return")
    calls = sorted(slowest("look_up"), key=lambda call: call["start_ns"])
    assert [call["values"] for call in calls] == [
        {"arg1": "user:42", "arg2": 2.5, "return": 2},
        {"arg1": "<unreadable at 0x8>", "arg2": 1, "return": 1}]


def test_the_c_library_s_calls_are_said_to_be_missing(mac):
    trace = mac.trace(mac.build("calls.c"), "plain", options="libc")
    assert_complete(trace)
    assert "needs a dynamically linked program on Linux" in trace.stderr
