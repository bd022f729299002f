"""Options, messages and decoded logs are those of LLVM's runtime."""
import re
from pathlib import Path

import pytest
from both import BASIC, KEEP_ALL, KEEP_SLOW, MODES, Pair, Run, messages, output
from harness import run

NEST = "> nest > quick < quick > quick < quick < nest"
CALLS = (f"{NEST} > tail << tail > quick < quick >> with_argument[{0xfedcba9876543210}] "
         "< with_argument > recurse > recurse > recurse < recurse < recurse < recurse "
         "> emit_custom ")
OLD = "xray_naive_log_"


@pytest.fixture
def pair():
    return Pair("modes.cpp")


def basic(pair, options, *words):
    return pair.same(Run.threads, *words, XRAY_OPTIONS=BASIC, XRAY_BASIC_OPTIONS=options)


def deepest(done):
    return done.threads()[0].count(">")


def test_basic_names_its_file_before_main_even_if_it_stays_empty(pair):
    for done in pair.both("nothing", XRAY_OPTIONS=f"{BASIC} verbosity=1 xray_logfile_base=my."):
        assert messages(done) == ["XRay: Log file in 'my.program.XXXXXX'"]
        assert f"'{done.log.name}'" in done.stderr
        assert (done.log.stat().st_size, done.log.stat().st_mode & 0o777) == (32, 0o600)


@pytest.mark.parametrize("options", ["patch_premain=true", "xray_mode=xray-fdr", "xray_mode=none"])
def test_settings_that_make_no_file(pair, options):
    assert pair.same(lambda done: done.logs, "calls", XRAY_OPTIONS=options) == []


def test_file_that_cannot_be_made_is_named(pair):
    options = {"XRAY_OPTIONS": "xray_logfile_base=missing/"}
    assert pair.same(messages, "cycle", "xray-fdr", KEEP_ALL, "calls", **options) == [
        "XRay: Failed opening temporary file 'missing/program.XXXXXX'; not logging events."]


@pytest.mark.parametrize("options", [
    f"patch_premain=true,xray_naive_log=true:{OLD}{KEEP_ALL}   {OLD}max_stack_depth=3",
    f"XRAY_OPTIONS=verbosity=1 patch_premain=yes\txray_mode='xray-basic'{OLD}{KEEP_ALL}\n"
    f'{OLD}max_stack_depth=9 unknown="a b:c" {OLD}max_stack_depth="3" {OLD}thread_buffer_size=7',
    f"patch_premain=0 {BASIC} {OLD}func_duration_threshold_us= {OLD}max_stack_depth=+3",
    f"include_if_exists=/missing {OLD}max_stack_depth=9 include=../flags",
])
def test_syntax_and_old_names(pair, options):
    Path("flags").write_text(f"{BASIC}\n{OLD}{KEEP_ALL}\n{OLD}max_stack_depth=3\n")
    assert pair.same(deepest, "deep", XRAY_OPTIONS=options) == 3


def test_old_names_yield_to_the_modes_variable_and_depth_is_64_by_default(pair):
    assert pair.same(deepest, "deep", XRAY_OPTIONS=f"{BASIC} {OLD}max_stack_depth=3",
                     XRAY_BASIC_OPTIONS=KEEP_ALL) == 64


def test_environment_overrides_default_options_flag_by_flag():
    pair = Pair("modes.cpp", f'-DDEFAULT_OPTIONS="{BASIC} {OLD}{KEEP_ALL} {OLD}max_stack_depth=5"')
    assert pair.same(deepest, "deep") == 5
    assert pair.same(deepest, "deep", XRAY_OPTIONS=f"{OLD}max_stack_depth=2") == 2


def test_unknown_flags_are_listed_when_verbose(pair):
    for done in pair.both("nothing", XRAY_OPTIONS="one=1 verbosity=1 two=2"):
        assert "WARNING: found 2 unrecognized flag(s):\n    one\n    two\n" in done.stderr


def test_help_lists_every_xray_flag_of_llvms(pair):
    ours, theirs = (set(re.findall(r"^\t(\w+)$", done.stderr, re.MULTILINE))
                    for done in pair.both("nothing", XRAY_OPTIONS="help=1"))
    assert ours >= {name for name in theirs if name.startswith("xray_")} >= {"xray_mode"}


def test_basic_logs_every_kind_of_call(pair):
    assert basic(pair, KEEP_ALL, "calls") == [CALLS + "< emit_custom"]


def test_basic_logs_threads_that_have_ended(pair):
    assert basic(pair, KEEP_ALL, "threads") == [NEST] * 4


def test_basic_leaves_out_short_and_deep_calls(pair):
    assert basic(pair, f"{KEEP_SLOW}:max_stack_depth=2", "timed_without_delay") == [
        "> outer > slow < slow < outer"]
    assert basic(pair, f"{KEEP_ALL}:max_stack_depth=1", "threads") == ["> nest < nest"] * 4


def test_basic_lets_the_program_change_the_argument_handler(pair):
    assert basic(pair, KEEP_ALL, "argument_handler") == [
        ">> with_argument[1] < with_argument < with_argument >> with_argument < with_argument"]


def test_basic_logs_an_exit_whose_entry_it_missed(pair):
    assert basic(pair, KEEP_ALL, "exit_alone") == [f"< patch_inside {NEST}"]


def test_basic_follows_coroutines(pair):
    assert basic(pair, KEEP_ALL, "coroutine")[0].count("< yield") == 199


def test_basic_child_writes_to_the_same_file_under_its_own_ids(pair):
    for done in pair.both("fork", XRAY_OPTIONS=BASIC, XRAY_BASIC_OPTIONS=KEEP_ALL):
        [child], [parent] = ({(record.pid, record.tid) for record in done.records()
                              if record.text == text} for text in ["> tail", "> nest"])
        assert child[0] == child[1] != parent[0] == parent[1]


@pytest.mark.parametrize("mode", MODES)
def test_state_machine(pair, mode):
    assert "__xray_log_finalize() = 4" in pair.same(output, "states", mode, KEEP_ALL)


@pytest.mark.parametrize("mode", MODES)
def test_null_options(pair, mode):
    ours, theirs = pair.ours("null_options", mode), Run(pair.llvm, "null_options", mode)
    assert ours.stdout == theirs.stdout != ""


def test_fdr_logs_every_kind_of_call_and_its_buffers_are_the_file(pair):
    for done in pair.both("cycle", "xray-fdr", KEEP_ALL, "calls"):
        assert done.threads() == done.threads(done.folder / "joined") == [
            CALLS + "custom custom < emit_custom"]


def test_fdr_takes_its_options_from_the_environment_and_then_the_program(pair):
    words = ["cycle", "xray-fdr", "no_file_flush=false", "threads"]
    assert pair.same(Run.threads, *words,
                     XRAY_FDR_OPTIONS=f"{KEEP_ALL} no_file_flush=true") == [NEST] * 4
    assert pair.same(Run.threads, *words, XRAY_OPTIONS=f"xray_fdr_log_{KEEP_ALL}") == [NEST] * 4


def test_fdr_fills_exactly_its_pool_in_each_cycle(pair):
    options = f"{KEEP_ALL}:buffer_size=4096:buffer_max=10:no_file_flush=true"
    for done in pair.both("two_cycles", "xray-fdr", options, "many"):
        assert (done.shown("count_buffers()"), done.logs) == ([11, 11], [])
        ticks = [record.ticks for record in done.records(done.folder / "joined")]
        assert 4400 < len(ticks) < 5120


def test_fdr_erases_nests_of_short_calls_but_keeps_arguments(pair):
    assert pair.same(Run.threads, "cycle", "xray-fdr", KEEP_SLOW, "timed_without_delay") == [
        "> outer >> with_argument[7] < with_argument > slow < slow < outer"]


def test_fdr_starts_again_while_a_thread_keeps_calling(pair):
    ours, _ = pair.both("cycles_under_load", "xray-fdr", f"{KEEP_ALL} buffer_size=1024", 2)
    for log in ours.logs:
        assert "> quick < quick " * 900 in ours.threads(log)[0]


@pytest.mark.parametrize("option", ["xray_mode=xray-fdr", "xray_fdr_log=true"])
def test_fdr_is_selected_by_the_environment(pair, option):
    assert pair.same(Run.threads, "init_unselected",
                     XRAY_OPTIONS=f"patch_premain=true {option}") == [NEST]


@pytest.mark.parametrize("command", [["account"], ["stack"], ["graph"],
                                     ["convert", "--symbolize", "-f=trace_event"]], ids=str)
@pytest.mark.parametrize("mode", MODES[:2])
def test_llvm_xray_reads_our_logs(mode, command):
    pair = Pair("modes.cpp", "-DNO_TYPED_EVENTS")
    done = pair.ours("cycle", mode, KEEP_ALL, "deep")
    assert "recurse" in run("llvm-xray-22", *command, "-m", pair.luge, done.log).stdout


def test_profile_counts_each_path(pair):
    [paths] = pair.same(Run.paths, "cycle", "xray-profiling", "", "calls")
    assert (paths["nest/quick"], paths["quick"], paths["recurse/recurse/recurse"]) == (2, 1, 1)


def test_profile_time_includes_callees(pair):
    for done in pair.both("cycle", "xray-profiling", "", "timed_without_delay"):
        [(_, ticks)] = done.profile()
        assert ticks["outer"] >= ticks["outer/slow"] + ticks["outer/nest"] > ticks["outer"] / 2


def test_profile_has_a_buffer_for_each_thread_and_a_file_for_each_cycle(pair):
    for done in pair.both("two_cycles", "xray-profiling", "", "threads"):
        assert done.shown("count_buffers()") == [5, 5]
        assert [done.paths(log) for log in done.logs] == [[{"nest": 1, "nest/quick": 2}] * 4] * 2


@pytest.mark.parametrize("value", ["1", "true"])
def test_profile_writes_no_file_if_asked(pair, value):
    assert pair.same(lambda done: done.logs, "cycle", "xray-profiling", "", "calls",
                     XRAY_PROFILING_OPTIONS=f"no_flush={value}") == []


def test_profile_tolerates_an_exit_with_no_entry(pair):
    assert pair.same(Run.paths, "cycle", "xray-profiling", "", "exit_alone") == [
        {"nest": 1, "nest/quick": 2}]


def test_profile_is_written_at_exit(pair):
    assert pair.same(Run.paths, "start", "xray-profiling", "", "threads") == [
        {"nest": 1, "nest/quick": 2}] * 4
