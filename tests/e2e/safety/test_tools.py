"""ThreadSanitizer, valgrind and gdb see a traced program as they see it untraced."""
import pytest
from gcc_route import by_gcc
from harness import Trace, build_text, finish, luge, record, run, start

from .verdict import SOURCES, assert_complete, program

pytestmark = pytest.mark.native("these tools run only native programs")

TSAN = ["-g", "-fsanitize=thread"]
TSAN_FOUND_A_RACE = 66
VALGRIND = ["valgrind", "-q", "--error-exitcode=99"]
NO_THREAD = "ThreadSanitizer may kill a forked child that starts a thread"
OWN_ALLOCATOR = "luge: a sanitizer's allocator is linked into the program"
in_every_mode = pytest.mark.parametrize("options", [
    "", "ring=64M", "profile", "control", "resolution=1ms", "alloc", "ring=64M when=work>1s"])


def traced(options):
    return {"LUGE_OPTIONS": f"output=luge.trace {options}"}


@in_every_mode
def test_thread_sanitizer_finds_nothing_in_the_runtime(options):
    done = run(program("tools.c", *TSAN), "threads_and_child", env=traced(options))
    lines = [line for line in done.stderr.splitlines() if NO_THREAD not in line]
    assert [line[:len(OWN_ALLOCATOR)] for line in lines] == [OWN_ALLOCATOR] * (options == "alloc")
    assert_complete(Trace(done=done))


def test_alloc_keeps_away_from_a_shared_thread_sanitizer():
    binary = by_gcc("-w", "-pthread", "-D_GNU_SOURCE", *TSAN, SOURCES / "tools.c")
    done = run(binary, "threads_and_child", env=traced("alloc"), timeout=30)
    assert "allocations are not recorded" in done.stderr
    assert Trace(done=done).calls("work")


def test_thread_sanitizer_finds_nothing_in_a_preloaded_runtime():
    binary = program("tools.c", *TSAN, "-Wl,--unresolved-symbols=ignore-all,-z,lazy", "-no-pie",
                     runtime=False)
    assert_complete(record(binary, "threads_and_child"))


def test_thread_sanitizer_still_finds_the_programs_own_race():
    # With its usual history it has forgotten the first write by the second, traced or not.
    done = run(program("tools.c", *TSAN), "race", status=TSAN_FOUND_A_RACE,
               env={**traced(""), "TSAN_OPTIONS": "history_size=7"})
    assert "global 'unguarded'" in done.stderr and "reported 1 warnings" in done.stderr


def test_child_may_start_threads_under_thread_sanitizer_and_the_parent_still_answers():
    with start(program("tools.c", *TSAN), "thread_in_child", env=traced("ring=8M control")) as app:
        assert any(line.startswith("waiting") for line in app.stdout)
        luge("snap", "-o", "asked.luge", app.pid)
        done = finish(app, input="\n")
    assert f"luge control cannot start: {NO_THREAD}" in done.stderr
    assert Trace().calls("work") == 50000


@in_every_mode
def test_valgrind_finds_nothing_in_the_runtime(options):
    done = run(*VALGRIND, program("tools.c", "-gdwarf-4"), "threads_and_child", env=traced(options))
    assert done.stderr == ""
    assert_complete(Trace(done=done))


def test_valgrind_still_reads_the_names_of_the_program():
    faulty = build_text("""
        #include <stdlib.h>
        __attribute__((noinline)) int overrun(volatile int *numbers) { return numbers[1]; }
        int main(void) { return overrun(malloc(sizeof(int))) & 0; }""", "-gdwarf-4")
    assert ": overrun (" in run(*VALGRIND, faulty, status=99).stderr


def test_valgrind_notices_the_patching_of_code_that_has_run():
    assert_complete(Trace(done=run(*VALGRIND, program("tools.c", "-gdwarf-4"), "start_late")))


def debug(*commands):
    words = [word for command in commands for word in ("-ex", command)]
    return run("gdb", "-nx", "-q", "-batch", *words, "--args", program("tools.c", "-g"),
               "record_thrice")


def test_breakpoint_on_a_fresh_sled_is_hit_and_named():
    done = debug("break *work", "run", "delete", "continue")
    assert "Breakpoint 1, " in done.stdout and "finished" in done.stdout
    assert "1 functions of the program are not traced" in done.stderr
    assert "breakpoint" in done.stderr
    assert Trace("1.luge").counts() == {"other": 1}


def test_breakpoint_on_a_sled_that_has_been_patched_is_hit_and_named():
    done = debug("tbreak between_recordings", "run", "break *work", "continue", "continue",
                 "delete", "continue")
    assert done.stdout.count("Breakpoint 2, ") == 2 and "finished" in done.stdout
    assert "1 functions of the program are not traced: a debugger has a breakpoint" in done.stderr
    assert Trace("2.luge").counts() == {"other": 1}


def test_function_is_traced_again_once_its_breakpoint_has_gone():
    debug("tbreak between_recordings", "run", "tbreak *work", "continue", "continue")
    assert Trace("2.luge").counts() == {"other": 1}
    assert Trace("3.luge").counts() == {"work": 1, "other": 1}
