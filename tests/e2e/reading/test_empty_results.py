"""A command that has nothing to show says why."""
import json
from pathlib import Path

import pytest
from harness import build, build_text, luge, record, run

QUESTIONS = [["report", "--callers"], ["report", "--callees"], ["slowest"]]
INLINED = "it was inlined, into app::host() for one"
PERHAPS_INLINED = "only a binary built with -g can tell"


def uncalled(*flags, options=()):
    return record(build("reading/uncalled.cpp", *flags), options=options)


def said(*words, status=0):
    [line] = luge(*words, status=status).stderr.splitlines()
    return line


@pytest.mark.parametrize("question", QUESTIONS)
def test_each_cause_of_a_missing_function_is_told_apart(question):
    uncalled("-g")
    assert INLINED in said(*question, "app::inlined")
    assert INLINED in said(*question, "app::vanished", status=1)
    assert "it has no sleds in uncalled" in said(*question, "app::sledless", status=1)
    assert said(*question, "app::idle").endswith("it did not run while it was traced")
    assert said(*question, "app::lefa", status=1).endswith("did you mean 'app::leaf()'?")
    assert "the selectors leave out" in said(*question, "app::leaf", "--function", "app::host")


@pytest.mark.parametrize("flags", [["-gline-tables-only"], ["-gdwarf-4"]])
def test_inlining_is_found_in_other_kinds_of_dwarf(flags):
    uncalled(*flags)
    assert "it was inlined, into" in said("report", "--callers", "app::inlined")


@pytest.mark.parametrize("flags", [[], ["-g", "-Wl,--strip-debug"]])
def test_without_dwarf_inlining_is_only_suggested(flags):
    uncalled(*flags)
    assert PERHAPS_INLINED in said("report", "--callers", "app::inlined")
    assert PERHAPS_INLINED in said("report", "--callers", "app::vanished", status=1)


def test_the_runtimes_own_functions_explain_nothing():
    uncalled("-g")
    assert "T luge_start" in run("llvm-nm-22", build("reading/uncalled.cpp", "-g")).stdout
    assert "did you mean" in said("report", "--callers", "luge_*", status=1)


@pytest.mark.parametrize("options", [["--skip", "app::l*"], ["--only", "main"]])
def test_a_filter_is_blamed_only_for_what_it_left_out(options):
    uncalled("-g", options=options)
    assert "'only' or 'skip' left it out" in said("report", "--callers", "app::leaf")
    uncalled("-g", options=["--skip", "app::leaf"])
    assert "did not run" in said("report", "--callers", "app::idle")


@pytest.mark.parametrize("options", [[], ["--profile"]])
def test_a_function_without_callees_says_so(options):
    uncalled("-g", options=options)
    done = luge("report", "--json", "--callees", "app::host")
    assert json.loads(done.stdout)["callees"] == []
    assert "called no traced function" in done.stderr


@pytest.mark.parametrize("command, status", [
    (["report"], 0), (["dump"], 0), (["diff", "luge.trace", "luge.trace"], 1),
    (["export", "--format", "chrome"], 1), (["export", "--format", "folded"], 1),
    (["view", "--no-open"], 1)])
def test_the_selector_that_leaves_nothing_is_named(command, status):
    uncalled("-g")
    wide = {"--process": "*", "--thread": "*", "--function": "main", "--from": "1ns",
            "--min-duration": "1ns"}
    for flag, value in [("--process", "nobody"), ("--thread", "nobody"), ("--from", "600min"),
                        ("--function", "app::inlined"), ("--min-duration", "600min")]:
        words = [word for pair in {**wide, flag: value}.items() for word in pair]
        text = luge(*command, *words, status=status).stderr
        assert f"no call matches {flag}" in text
        assert (INLINED in text) == (flag == "--function")


def test_a_dump_of_nothing_but_waits_names_the_selector():
    record(build("recording/ticks.c"), "stalls")
    assert "no call matches --min-duration" in said("dump", "--min-duration", "600min")


def test_selectors_are_not_blamed_for_an_empty_trace():
    uncalled(options=["--only", "app::idle"])
    assert "check the 'only' and 'skip'" in said("report", "--thread", "*")


LOGGER = """
#include <luge_xray.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
__attribute__((noinline)) void work(void) { __asm__ volatile(""); }
[[clang::xray_never_instrument]] int main(int argc, char **argv)
{
    if (argc > 1 && (__xray_log_select_mode(argv[1]) || !__xray_log_init_mode(argv[1], "")))
        return 1;
    if (getenv("WORK"))
        work();
    if (!fork())
        return 0;
    return wait(0) < 0;
}"""
NEVER_LONG_ENOUGH = "func_duration_threshold_us=999999999"


def logged(*words, **env):
    return run(build_text(LOGGER), *words, env=env).stderr


@pytest.mark.parametrize("mode", ["xray-basic", "xray-fdr", "xray-profiling"])
def test_an_empty_xray_log_says_why_at_exit(mode):
    [warning] = logged(mode, WORK=1).splitlines()
    assert "nothing was patched" in warning
    [warning] = logged(mode, XRAY_OPTIONS="patch_premain=true").splitlines()
    assert "no patched function ran" in warning
    everything = "func_duration_threshold_us=0"
    assert logged(mode, WORK=1, XRAY_OPTIONS="patch_premain=true", XRAY_BASIC_OPTIONS=everything,
                  XRAY_FDR_OPTIONS=everything) == ""


@pytest.mark.parametrize("mode", ["BASIC", "FDR"])
def test_the_threshold_is_named_when_it_dropped_every_call(mode):
    [warning] = logged(f"xray-{mode.lower()}", WORK=1, XRAY_OPTIONS="patch_premain=true",
                       **{f"XRAY_{mode}_OPTIONS": NEVER_LONG_ENOUGH}).splitlines()
    assert "every call took under 999999999 us" in warning and f"XRAY_{mode}_OPTIONS" in warning


def test_a_program_without_sleds_is_told_why_its_xray_log_is_empty():
    program = build_text("[[clang::xray_never_instrument]] int main(void) {}")
    done = run(program, env={"XRAY_OPTIONS": "patch_premain=true xray_mode=xray-basic"})
    [warning] = done.stderr.splitlines()
    assert "the program has no sleds" in warning
    [log] = Path().glob("xray-log.*")
    assert "no events, and does not say why" in said("report", log, status=1)
