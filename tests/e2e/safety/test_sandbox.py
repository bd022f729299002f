"""A program that installs a seccomp filter on itself lives, and keeps its ring."""
import pytest
from harness import Trace, build_library, luge, record, run

from .calls import sandboxed
from .verdict import MANY, SOURCES, assert_accounted_for, assert_complete, program

pytestmark = pytest.mark.native("qemu-user has no seccomp")

BARE = ["exit_group", "write"]
FOR_THREADS = [*BARE, "clone", "clone3", "mmap", "mprotect", "munmap", "madvise", "futex", "exit",
               "rseq", "set_robust_list", "rt_sigaction", "rt_sigprocmask", "brk", "getrandom"]
RINGS = ["ring=8M", "ring=8M when=after>1ns", "ring=8M control",
         "ring=8M when=last>1ns budget=1% only=before only=after control"]
MODES = ["", "profile", "profile budget=5% control", "alloc", *RINGS]


def traced(command, options="", **env):
    return Trace(done=run(*command, env={"LUGE_OPTIONS": f"output=luge.trace {options}", **env}))


def warnings(trace):
    return luge("report", trace.path).stderr


@pytest.mark.parametrize("action", ["kill", "trap", "errno"])
@pytest.mark.parametrize("way", ["prctl", "raw_prctl", "seccomp", "tsync", "libseccomp"])
def test_ring_is_kept_under_any_kind_of_filter(way, action):
    trace = traced(sandboxed("plain", BARE, way, action), "ring=8M")
    assert_complete(trace)
    assert len(trace.stderr.splitlines()) == 1
    assert "seccomp filter refuses" in trace.stderr and "seccomp filter refuses" in warnings(trace)


@pytest.mark.parametrize("scenario", ["plain", "in_child"])
@pytest.mark.parametrize("options", MODES)
def test_program_lives_in_every_mode(options, scenario):
    trace = traced(sandboxed(scenario, BARE, "tsync"), options)
    assert trace.calls("before") == 100
    if options in RINGS or options == "profile":
        assert_complete(trace)
    assert ("budget and control stop" in trace.stderr) == ("control" in options)


def test_ring_goes_round():
    trace = traced(sandboxed("plain", BARE), "ring=256K")
    assert trace.calls("last") == 1 and trace.calls("before") == 0
    assert 256 * 1024 / 20 / 2 < trace.calls("after") < MANY
    assert trace.report["lost"] == 0


def test_what_a_file_cannot_take_is_counted_with_its_cause():
    trace = traced(sandboxed("plain", BARE))
    assert_accounted_for(trace)
    assert f"lost {trace.report['lost']:,} events: the program's seccomp filter" in warnings(trace)


def test_preloaded_runtime():
    command = sandboxed("plain", BARE)
    command[0] = program("sandbox.c", runtime=False)
    assert_complete(record(*command, options=["--ring", "8M"]))


@pytest.mark.parametrize("options", ["", "ring=8M", "profile", RINGS[-1]])
@pytest.mark.parametrize("way", ["prctl", "seccomp"])
def test_strict_mode(way, options):
    if "Seccomp:\t0" not in run("cat", "/proc/self/status").stdout:
        pytest.skip("a process that has a filter cannot enter strict mode")
    trace = traced(sandboxed("strict", way=way), options)
    (assert_complete if options else assert_accounted_for)(trace)


def test_monotonic_clock_is_replaced_if_it_may_take_a_call():
    trace = traced(sandboxed("plain", BARE), "ring=8M", LUGE_CLOCK="monotonic")
    assert_complete(trace)
    assert "good to a few ms" in trace.stderr


def test_second_filter():
    assert_complete(traced(sandboxed("twice", [*BARE, "prctl"]), "ring=8M"))


@pytest.mark.parametrize("options", ["ring=8M", "profile", RINGS[-1] + " only=elsewhere"])
@pytest.mark.parametrize("scenario, calls", [("threads_later", FOR_THREADS),
                                             ("child_later", [*BARE, "clone", "wait4",
                                                              "set_robust_list"])])
def test_newcomers_are_counted_and_leave_the_ring_alone(scenario, calls, options):
    trace = traced(sandboxed(scenario, calls), options)
    assert trace.counts() == {"before": 100, "after": MANY, "last": 1}
    assert_accounted_for(trace)


@pytest.mark.parametrize("options", ["", "ring=64M"])
def test_filter_for_all_threads_waits_for_their_calls(options):
    for _ in range(10):
        traced(sandboxed("busy_threads", [*BARE, "futex", "exit", "madvise", "rt_sigprocmask",
                                          "munmap"], "tsync"), options)


def test_filter_of_one_thread_does_not_bind_the_others():
    assert_complete(traced(sandboxed("in_other_thread", ["exit", "madvise", "rt_sigprocmask"])))


def test_filter_of_a_child_of_vfork_does_not_bind_its_parent():
    assert_complete(traced(sandboxed("in_vfork_child", BARE)))


def test_signals_that_cannot_be_blocked_do_no_harm():
    trace = traced(sandboxed("signals", [*BARE, "rt_sigreturn"]), "ring=64K")
    assert trace.calls("last") == 1
    assert set(trace.counts()) <= {"after", "elsewhere", "last"}


def test_storing_goes_on_if_only_changing_code_is_refused():
    trace = traced(sandboxed("load_and_ask", ["membarrier"], kind="deny"),
                   LIBRARY=build_library(SOURCES / "plugin.c"))
    assert_complete(trace)
    assert "(membarrier); new libraries and programs are not traced" in trace.stderr


def test_nothing_is_said_if_nothing_in_use_is_refused():
    trace = traced(sandboxed("plain", ["socket", "clone", "clone3"], kind="deny"))
    assert_complete(trace)
    assert trace.stderr == ""


def test_next_program_is_not_killed_for_starting_to_trace():
    done = run(*sandboxed("run_another", ["flock"], kind="deny"),
               env={"LUGE_OPTIONS": "output=luge.trace"})
    assert "expect last" in done.stdout


def test_next_program_is_traced_if_the_filter_allows_it():
    assert_complete(traced(sandboxed("run_another", ["ptrace"], kind="deny")))


@pytest.mark.parametrize("scenario", ["bad_requests", "other_calls"])
def test_hooks_are_not_seen(scenario):
    run(*sandboxed(scenario))
    trace = traced(sandboxed(scenario))
    assert_complete(trace)
    assert trace.stderr == ""


def test_tracing_goes_on_if_the_kernel_rejects_the_filter():
    trace = traced(sandboxed("bad_filter"), "control")
    assert_complete(trace)
    assert "did not take" in trace.stderr
