"""Where docs/xray.md says that we do better than LLVM's runtime."""
import collections
import re
import struct

import pytest
from both import BASIC, KEEP_ALL, MODES, Pair
from harness import run

ROOMY = f"{KEEP_ALL} buffer_max=100000"


@pytest.fixture
def ours():
    return Pair("modes.cpp").ours


def calls(done, log=None):
    """By function, from a log of any mode. They must have ended."""
    counts = collections.Counter()
    log = log or done.log
    if log.read_bytes().startswith(b"forp"):
        for paths in done.paths(log):
            for path, count in paths.items():
                counts[path.split("/")[-1]] += count
        return counts
    return collections.Counter(record.text.split()[1] for record in done.records(log)
                               if record.text.startswith("<"))


@pytest.mark.parametrize("way", ["start", "cycle"])
@pytest.mark.parametrize("mode", MODES)
def test_idle_threads_are_logged_though_they_outnumber_the_buffers(ours, mode, way):
    done = ours(way, mode, f"{KEEP_ALL} buffer_max=2 buffers_max=4", "idle_threads")
    assert (calls(done), done.stderr) == ({"nest": 4, "quick": 8}, "")


@pytest.mark.parametrize("mode", MODES)
def test_thread_that_runs_through_the_exit_is_logged(ours, mode):
    done = ours("start", mode, ROOMY, "busy_thread")
    assert calls(done)["quick"] >= done.shown("calls_made.load()")[0]


@pytest.mark.parametrize("way", ["_exit", "execv", "execlp", "execle"])
def test_basic_loses_nothing_when_exit_handlers_are_skipped(ours, way):
    done = ours("start", "xray-basic", KEEP_ALL, "sudden_exit", way, "kept")
    assert (calls(done), done.stdout.split()[-1]) == ({"nest": 5, "quick": 10}, "kept")


@pytest.mark.parametrize("mode", MODES)
def test_threads_first_event_may_be_in_the_programs_own_malloc(mode):
    counts = calls(Pair("modes.cpp", "-DOWN_MALLOC").ours("start", mode, ROOMY, "allocate"))
    assert 3000 <= counts["malloc"] < 3010


@pytest.mark.parametrize("mode", MODES)
def test_fork_logs_nothing_twice(ours, mode):
    done = ours("start", mode, KEEP_ALL, "fork", "inside")
    assert len(done.logs) == (1 if mode == "xray-basic" else 2)
    assert sum((calls(done, log) for log in done.logs), collections.Counter()) == {
        "quick": 4, "fork_inside": 1, "tail": 1, "nest": 1}


@pytest.mark.parametrize("mode", MODES)
def test_signal_handlers_lose_nothing(ours, mode):
    done = ours("start", mode, ROOMY, "signals")
    [handled], [made] = done.shown("signals_handled"), done.shown("calls")
    assert calls(done) == {"quick": made, "in_handler": handled, "emit_custom": handled}
    if mode == "xray-fdr":
        assert done.threads()[0].count("> emit_custom custom custom < emit_custom") == handled


def test_a_thread_s_buffers_are_in_order_of_time(ours):
    done = ours("start", "xray-fdr", f"{ROOMY} buffer_size=1024", "signals")
    ticks = [record.ticks for record in done.records()]
    assert ticks == sorted(ticks)


@pytest.mark.parametrize("mode", MODES)
def test_exit_from_a_signal_handler_loses_nothing(ours, mode):
    assert calls(ours("start", mode, ROOMY, "signals", "exit"))["in_handler"] == 20


@pytest.mark.parametrize("mode", MODES[1:])
def test_many_cycles_under_load(ours, mode):
    done = ours("cycles_under_load", mode, f"{KEEP_ALL} buffer_size=1024", 12)
    assert [calls(done, log)["quick"] >= 998 for log in done.logs] == [True] * 12


def test_longjmp_does_not_use_up_the_depth(ours):
    assert calls(ours("start", "xray-basic", KEEP_ALL, "longjmp")) == {"nest": 1, "quick": 2}


@pytest.mark.parametrize("megabytes", [-1000, -30, -1, 1, 30, 1000])
def test_longjmp_from_a_signal_stack_does_not_either(ours, megabytes):
    done = ours("start", "xray-basic", f"{KEEP_ALL} max_stack_depth=2",
                "longjmp_from_another_stack", megabytes)
    assert calls(done) == {"raise_and_land": 1, "quick": 1}


def test_argument_of_a_call_that_is_too_deep_is_left_out_with_it(ours):
    assert ours("start", "xray-basic", f"{KEEP_ALL} max_stack_depth=1", "timed").threads() == [
        "> outer < outer"]


def test_log_survives_closed_descriptors_and_a_change_of_folder(ours):
    assert calls(ours("start", "xray-basic", KEEP_ALL, "close_descriptors"))["nest"] == 1


def test_size_limit_leaves_a_readable_log_and_one_warning(ours):
    done = ours("start", "xray-basic", KEEP_ALL, "size_limit")
    assert calls(done) == {"quick": 1536}
    assert done.stderr.count("file size limit") == 1


def test_fdr_keeps_what_follows_a_typed_event(ours):
    done = ours("cycle", "xray-fdr", KEEP_ALL, "typed")
    assert done.threads() == ["> emit_typed typed typed < emit_typed > quick < quick"]
    assert "type: 4660" in run("llvm-xray-22", "convert", "-f=yaml", done.log).stdout


@pytest.mark.parametrize("clock", ["counter", "monotonic"])
@pytest.mark.parametrize("mode", MODES[:2])
def test_header_has_the_true_frequency(ours, mode, clock):
    done = ours("cycle", mode, KEEP_ALL, "bracketed", LUGE_CLOCK=clock)
    [inside], [outside] = done.shown("slept_ns"), done.shown("now_ns() - began")
    ticks = {record.text: record.ticks for record in done.records()}
    [frequency] = struct.unpack_from("<Q", done.log.read_bytes(), 8)
    duration = (ticks["< slow"] - ticks["> slow"]) * 1e9 / frequency
    assert 0.999 * inside <= duration <= 1.001 * outside


def test_profiling_starts_from_the_environment(ours):
    env = {"XRAY_OPTIONS": "patch_premain=true xray_mode=xray-profiling"}
    assert calls(ours("threads", **env)) == {"nest": 4, "quick": 8}
    assert ours("cycle", "xray-profiling", "no_flush=1", "threads", **env).logs == []


def test_profile_that_is_cut_short_says_so(ours):
    done = ours("cycle", "xray-profiling", "global_allocator_max=1000", "deep")
    assert 10 < calls(done)["recurse"] < 100
    assert "raise global_allocator_max" in done.stderr


@pytest.mark.parametrize("item", ["verbosity", "verbosity=x", "help=maybe", "include=/missing",
                                  "xray_logfile_base='open"])
def test_bad_option_is_a_warning_and_the_rest_still_count(ours, item):
    done = ours("threads", XRAY_OPTIONS=f"{BASIC} {item}", XRAY_BASIC_OPTIONS=KEEP_ALL)
    assert re.fullmatch(r"luge: XRAY_OPTIONS: ignoring '.+': .+\n", done.stderr)
    assert calls(done)["nest"] == 4


def test_file_that_includes_itself_is_a_warning(ours, tmp_path):
    (tmp_path / "program.flags").write_text("include=../program.flags")
    assert "too many files" in ours("nothing", XRAY_OPTIONS="include=../%b.flags").stderr


@pytest.mark.parametrize("options, advice", [
    ("xray_mode=xray-basic", "add patch_premain=true"),
    ("patch_premain=true", "add xray_mode=xray-basic"),
    ("patch_premain=true xray_mode=basic", "the modes are"),
    ("patch_premain=true xray_mode=xray-fdr", "must call __xray_log_init_mode"),
    (f"{BASIC} xray_naive_log_max_stack_depth=0", "max_stack_depth=0"),
])
def test_settings_that_can_give_no_log_draw_one_warning(ours, options, advice):
    [warning] = ours("calls", XRAY_OPTIONS=options).stderr.splitlines()
    assert advice in warning
