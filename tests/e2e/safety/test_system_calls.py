"""The list of system calls in docs/safety.md, the runtime's own list and what it does all agree."""
import os
import re
from pathlib import Path

import pytest
from harness import Trace, build, build_library, finish, luge, run, start, wait_until

from .calls import all_documented, sandboxed
from .verdict import SOURCES, assert_complete

pytestmark = pytest.mark.native("qemu-user has no seccomp, and makes calls of its own")

ONLY_WITH_NO_FILTER = ["sched_getattr", "sched_setattr"]
PRODUCTION = ("output=luge.trace ring=8M when=last>1ns budget=5% only=before only=after control "
              "capture=last:arg1/s")


def calls_made(options):
    env = {"LIBRARY": build_library(SOURCES / "plugin.c")}
    with start("strace", "-f", "-o", "calls", "-E", f"LUGE_OPTIONS={options}",
               *sandboxed("everything"), env=env) as child:
        pid = next(line for line in child.stdout if line.startswith("waiting")).split()[1]
        if "control" in options:
            luge("snap", "-o", "asked.luge", pid)
            luge("record", "-o", "live.luge", "--for", "10ms", "-p", pid)
        if options:
            os.truncate("luge.trace", 0)
        if "control" in options:
            wait_until(lambda: Path("luge.trace").read_bytes()[1:5] == b"LUGE")
        finish(child, input="\n")
    return set(re.findall(r"^\d+ +(\w+)\(", Path("calls").read_text(), re.M))


@pytest.mark.parametrize("options", [PRODUCTION, "output=luge.trace alloc",
                                     "output=luge.trace profile budget=5%",
                                     "output=luge.trace resolution=100us"])
def test_every_call_that_is_made_is_documented(options):
    made = calls_made(options) - calls_made("")
    assert "pwritev" in made
    assert made <= {*all_documented(), *ONLY_WITH_NO_FILTER}


@pytest.mark.parametrize("name", ONLY_WITH_NO_FILTER)
def test_ticker_lives_under_an_inherited_filter_that_forbids_scheduling(name):
    ticks = build("recording/ticks.c")
    command = f"LUGE_OPTIONS='output=luge.trace resolution=100us' {ticks} stalls"
    done = run(*sandboxed("run_command", [name], kind="deny"), env={"COMMAND": command})
    assert Trace(done=done).row("tiny")["coarse"]


def test_filter_that_allows_what_is_documented_changes_nothing():
    done = run(*sandboxed("threads_later", [*all_documented(), "exit_group"], "tsync"),
               env={"LUGE_OPTIONS": PRODUCTION + " only=elsewhere"})
    assert done.stderr == ""
    assert_complete(Trace(done=done))


@pytest.mark.parametrize("name", all_documented())
def test_runtime_knows_of_each_documented_call_and_does_without_it(name):
    done = run(*sandboxed("plain", [name], "tsync", kind="deny"), env={"LUGE_OPTIONS": PRODUCTION,
               "LUGE_CLOCK": "monotonic" if name == "clock_gettime" else None})
    assert f"({name})" in done.stderr
    assert_complete(Trace(done=done))
