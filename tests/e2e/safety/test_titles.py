"""Programs that write their title over their arguments and variables."""
import os

import pytest
from harness import SHARED_RUNTIME, Trace, build, build_text, command_line, run

LATE = """
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv)
{
    putenv("LUGE_OPTIONS=output=luge.trace");
    return !dlopen(argv[1], RTLD_NOW) || puts(getenv("LUGE_OPTIONS")) < 0;
}
"""


def run_with(variables, *words):
    """With just these variables, in this order, and those that the emulator needs."""
    kept = [f"{name}={os.environ[name]}" for name in ("QEMU_LD_PREFIX", "G_SLICE")
            if name in os.environ]
    return run("env", "-i", *kept, *variables, *command_line(*words))


@pytest.mark.parametrize("flags", [[], ["-static"]], ids=["dynamic", "static"])
@pytest.mark.parametrize("options", ["output=luge.trace ring=1M", "control", "rnig=1M"])
@pytest.mark.parametrize("order", ["*", "* A=1 B=2", "A=1 * B=2", "A=1 B=2 *"])
def test_a_title_has_the_room_that_it_has_untraced(order, options, flags):
    def room(name):
        variables = [word.replace("*", f"{name}={options}") for word in order.split()]
        return run_with(variables, build("safety/title.c", *flags)).stdout

    assert room("LUGE_OPTIONS") == room("LUGE_OPTIONX")
    assert "output" not in options or Trace().calls("work") == 1


def test_a_program_run_after_the_title_is_set_joins_the_run():
    program = build("safety/title.c")
    done = run_with(["LUGE_OPTIONS=output=luge.trace", "A=1"], program, *command_line(program))
    assert Trace().calls("work") == 2 and os.listdir() == ["luge.trace"] and not done.stderr


@pytest.mark.native("perl cannot load an arm64 runtime")
def test_perl_keeps_a_long_title():
    script = '$0 = "t" x 900; open F, "/proc/$$/cmdline"; print <F>'
    done = run_with(["LUGE_OPTIONS=output=luge.trace", f"LD_PRELOAD={SHARED_RUNTIME}",
                     "A=" + "a" * 1000, "B=1"], "/usr/bin/perl", "-e", script)
    assert "t" * 900 in done.stdout and os.path.exists("luge.trace")


@pytest.mark.native("perl cannot load an arm64 runtime")
def test_perl_may_free_the_variable_of_a_runtime_that_it_loaded():
    script = f'require DynaLoader; DynaLoader::dl_load_file("{SHARED_RUNTIME}") or die'
    run("/usr/bin/perl", "-e", script, env={"LUGE_OPTIONS": "output=luge.trace"})
    assert os.path.exists("luge.trace")


def test_a_variable_in_read_only_memory_is_not_written_to():
    done = run(build_text(LATE, "-ldl", runtime=False), SHARED_RUNTIME)
    assert " run=" in done.stdout
