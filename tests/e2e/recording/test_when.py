"""Every slow call trips `when`, however it ends, and no other call does."""
import json

import pytest
from harness import build, finish, luge, run, start, wait_until
from layout import header_field

# With `control` the runtime has a thread, which looks for calls that hang.
OPTIONS = "output=luge.trace ring=64K when=serve>400ms"
WATCHFUL = {"LUGE_OPTIONS": f"{OPTIONS} control"}

both_ways = pytest.mark.parametrize("way", ["throws", "jumps"])


@pytest.fixture
def program():
    return build("recording/endless.cpp")


def slowest():
    return json.loads(luge("slowest", "--json", "-n", 1, "serve").stdout)["calls"][0]


def assert_one_slow_call(at_most_ns=float("inf"), unfinished=True):
    call = slowest()
    assert (header_field("slow_calls"), header_field("slow_skipped")) == (1, 0)
    assert 0.49e9 < call["duration_ns"] < 1.01 * at_most_ns
    assert call["unfinished"] == unfinished
    assert "wait_for_database" in {child["name"] for child in call["children"]}


@both_ways
@pytest.mark.parametrize("scenario", ["slow_and_left", "recovers_and_is_then_left"])
def test_a_call_that_is_unwound_ends_then_and_keeps_its_history(program, scenario, way):
    assert_one_slow_call(int(run(program, scenario, way, env={"LUGE_OPTIONS": OPTIONS}).stdout))


@both_ways
def test_a_call_that_recovers_counts_once(program, way):
    done = run(program, "recovers_and_returns", way, env=WATCHFUL)
    assert_one_slow_call(int(done.stdout), unfinished=False)


@both_ways
@pytest.mark.parametrize("flags",
                         [[], ["-D_FORTIFY_SOURCE=2", "-fno-pic", "-no-pie", "-Wl,-z,now"]],
                         ids=["usual", "fortified at a fixed address"])
def test_a_quick_call_that_is_unwound_is_not_slow_for_the_idling_after_it(way, flags):
    run(build("recording/endless.cpp", *flags), "quick_and_left", way, env=WATCHFUL)
    assert header_field("slow_calls") == 0


@both_ways
def test_where_unwinding_cannot_be_seen_a_false_hang_is_taken_back(way):
    run(build("recording/endless.cpp", "-static"), "quick_and_left", way, env=WATCHFUL)
    assert (header_field("slow_calls"), header_field("slow_skipped")) == (0, 0)


@pytest.mark.parametrize("scenario", ["thread_ends", "process_exits"])
def test_a_call_that_ends_with_its_thread_or_process_counts(program, scenario):
    run(program, scenario, env={"LUGE_OPTIONS": OPTIONS})
    assert_one_slow_call()


@pytest.mark.parametrize("scenario", ["child_stays_in_the_call", "unpatched_in_mid_call"])
def test_a_call_whose_exit_will_never_be_seen_does_not_hang(program, scenario):
    run(program, scenario, env=WATCHFUL)
    assert header_field("slow_calls") == 0


@pytest.mark.parametrize("thread", ["control", "budget=5%"])
def test_a_call_that_hangs_shows_while_it_does_and_counts_once(program, thread):
    with start(program, "hangs", env={"LUGE_OPTIONS": f"{OPTIONS} {thread}"}) as child:
        child.stdout.readline()
        wait_until(lambda: header_field("slow_calls"))
        wait_until(lambda: slowest()["duration_ns"] > 1.5e9)
        assert slowest()["unfinished"]
        child.stdin.write("\n")
        child.stdin.flush()
        child.stdout.readline()
        assert_one_slow_call(unfinished=False)
        assert slowest()["duration_ns"] > 1.5e9
        finish(child)


@both_ways
def test_a_call_can_hang_after_it_has_recovered(program, way):
    with start(program, "recovers_and_hangs", way, env=WATCHFUL) as child:
        child.stdout.readline()
        wait_until(lambda: header_field("slow_calls") == 1)
        finish(child)
