"""Programs on musl, in each way of giving them the runtime. `scripts/test musl` has the harness
compile for musl, and runs some of the end-to-end tests on it too."""
import json
from pathlib import Path

import pytest
from e2e.attaching.targets import recording, running
from e2e.safety.calls import sandboxed
from e2e.safety.verdict import SOURCES, assert_complete, program
from harness import (HOST_BUILD, SHARED_RUNTIME, STATIC_RUNTIME, Trace, build, build_library,
                     finish, luge, record, run, start, wait_until)
from layout import header_field

ARCHIVE_FOR_GLIBC = ["-static", "-Wl,-u,luge_start", HOST_BUILD / "runtime/libluge.a"]
# The flags, and whether `luge cc` links the program.
DYNAMIC = {
    "linked": ([], True),
    "shared": (["-Wl,--no-as-needed", SHARED_RUNTIME, f"-Wl,-rpath,{SHARED_RUNTIME.parent}"],
               False),
    "preloaded": ([], False),
}
WAYS = {**DYNAMIC, "static": (["-static"], True), "static pie": (["-static-pie"], True)}
# musl unblocks its signals as the first thread starts, so only a second one can have them blocked.
TWO_THREADS = "control budget=5% only=work"
every_way = pytest.mark.parametrize("way", WAYS)
dynamic_ways = pytest.mark.parametrize("way", DYNAMIC)


def built(way, source, *flags):
    more, by_luge = WAYS[way]
    return build(source, "-fno-builtin", *flags, *more, runtime=by_luge)


def setting(way, options):
    return {"LUGE_OPTIONS": f"output=luge.trace {options}",
            "LD_PRELOAD": SHARED_RUNTIME if way == "preloaded" else None}


def traced(way, source, *arguments, options=""):
    return Trace(done=run(built(way, source), *arguments, env=setting(way, options)))


def slow_calls(name):
    assert header_field("slow_calls") == 1
    return json.loads(luge("slowest", "--json", name).stdout)["calls"]


@every_way
def test_the_programs_here_run_on_musl(way):
    binary = built(way, "safety/on_musl.c")
    assert b"GLIBC_2" not in binary.read_bytes()
    assert (b"/lib/ld-musl-" in binary.read_bytes()) == (way in DYNAMIC)


@every_way
@pytest.mark.parametrize("options", ["", "ring=64M", "profile", "resolution=10ms"])
def test_threads_lose_nothing(way, options):
    assert_complete(traced(way, "safety/threads.c", "key_destructors", options=options))


@pytest.mark.parametrize("way", ["linked", "static"])
def test_thread_can_be_cancelled_at_any_instruction(way):
    assert_complete(traced(way, "safety/threads.c", "cancelled_anywhere"))


@every_way
def test_children_have_their_own_events(way):
    assert_complete(traced(way, "safety/processes.c", "fork_tree"))


@every_way
def test_change_of_user_does_not_wait_for_the_runtimes_threads(way):
    assert_complete(traced(way, "safety/on_musl.c", "sets_ids", options=TWO_THREADS))


@pytest.mark.native("musl-gcc is for this machine")
def test_static_link_by_musl_gcc():
    code = program("on_musl.c", "-c", runtime=False)
    run("musl-gcc", "-static", code, "-Wl,-u,luge_start", STATIC_RUNTIME, "-o", "app")
    assert_complete(Trace(done=luge("record", "--", "./app", "sets_ids")))


@pytest.mark.native("the build for glibc is this machine's")
def test_archive_that_was_built_for_glibc_notices_musl():
    binary = program("on_musl.c", *ARCHIVE_FOR_GLIBC, runtime=False)
    assert_complete(Trace(done=run(binary, "sets_ids", env=setting("static", TWO_THREADS))))


@every_way
def test_slow_call_is_kept(way):
    traced(way, "safety/on_musl.c", "allocates", options="ring=64K when=allocates>1ns")
    assert len(slow_calls("allocates")) == 1


@dynamic_ways
@pytest.mark.parametrize("padding", [0, 16])
def test_call_that_a_jump_leaves_ends_then(way, padding):
    """The size of the environment decides where the stack begins."""
    options = "ring=64K when=jumps_out>1ns " + " " * padding + "control"
    trace = traced(way, "safety/on_musl.c", "jumps", options=options)
    [call] = slow_calls("jumps_out")
    assert call["duration_ns"] <= 1.01 * int(trace.stdout)


@pytest.mark.parametrize("way", ["linked", "static"])
def test_budget_throttles(way):
    trace = traced(way, "recording/whole_run.c", "cools_down", options="budget=5%")
    assert {row["name"] for row in trace.report["functions"] if row["throttled"]} == {"parse"}


@every_way
@pytest.mark.native("qemu's own threads and sockets stand in between")
def test_control_serves_a_snapshot_and_a_live_recording(way):
    with start(built(way, "safety/on_musl.c"), "serves",
               env=setting(way, "ring=64K control")) as child:
        assert child.stdout.readline().startswith("waiting")
        luge("snap", "-o", "asked", child.pid)
        luge("record", "-o", "live", "--for", "10ms", "-p", child.pid)
        assert not finish(child, input="\n").stderr
    assert Trace("asked").counts() == {"work": 7}


@pytest.mark.native("qemu-user has no ptrace")
@dynamic_ways
def test_attaching_needs_no_control(way):
    with running(built(way, "attaching/busy.c"), "idle",
                 env={**setting(way, ""), "LUGE_OPTIONS": None}) as target:
        before = target.holdings()
        with recording(target):
            assert target.ask() == "111"
        assert Trace().calls("handle") == 7 and target.ask() == "000"
        wait_until(lambda: target.holdings() == before)


@pytest.mark.native("qemu-user has no seccomp")
def test_filter_may_refuse_what_only_glibc_needs_for_a_thread():
    command = sandboxed("threads_later", ["clone3", "rseq", "set_robust_list"], "tsync",
                        kind="deny")
    done = run(*command, env=setting("linked", "control"))
    assert not done.stderr
    assert_complete(Trace(done=done))


@dynamic_ways
def test_each_allocation_counts_once(way):
    traced(way, "safety/on_musl.c", "allocates", options="alloc")
    rows = json.loads(luge("report", "--alloc", "--json").stdout)["allocations"]
    assert [(row["count"], row["bytes"], row["live_bytes"])
            for row in rows if row["name"] == "allocates"] == [(8, 1111115, 0)]


def test_static_program_is_told_that_its_allocations_are_not_seen():
    trace = traced("static", "safety/on_musl.c", "allocates", options="alloc")
    assert "allocations are not recorded" in trace.stderr and trace.calls("allocates") == 1


@dynamic_ways
@pytest.mark.parametrize("by_luge", [True, False], ids=["by luge cc", "by clang"])
@pytest.mark.parametrize("by_name", [True, False], ids=["by name", "by path"])
def test_loaded_library_is_traced(way, by_luge, by_name):
    library = build_library(SOURCES / "plugin.c", runtime=by_luge)
    done = run(built(way, "safety/on_musl.c"), "loads", library.name if by_name else library,
               env={**setting(way, ""), "LD_LIBRARY_PATH": library.parent})
    assert_complete(Trace(done=done))
    assert not done.stderr


@dynamic_ways
def test_constructors_of_a_linked_library_are_traced_if_the_runtime_is_preloaded(way):
    library = build_library(SOURCES / "plugin.c", "-DWITH_CONSTRUCTOR", runtime=False)
    binary = built(way, "safety/on_musl.c", "-Wl,--no-as-needed", library)
    trace = Trace(done=run(binary, "sets_ids", env=setting(way, "")))
    assert trace.calls("while_loading") == (way == "preloaded")


def test_constructors_that_were_missed_are_named():
    library = build_library(SOURCES / "plugin.c", "-DWITH_CONSTRUCTOR")
    trace = traced("linked", "safety/on_musl.c", "loads", library)
    assert_complete(trace)
    assert f"{library} is traced, but not while its constructors run: musl" in trace.stderr


def test_library_with_the_runtime_loads_into_a_program_without_and_says_why_it_is_untraced():
    command = [built("preloaded", "safety/on_musl.c"), "loads", build_library(SOURCES / "plugin.c")]
    assert not run(*command).stderr
    done = run(*command, env=setting("linked", ""))
    assert "cannot come in through dlopen()" in done.stderr and not Path("luge.trace").exists()


@every_way
def test_command_records(way):
    assert_complete(record(built(way, "safety/on_musl.c"), "sets_ids"))


@pytest.mark.native("the command runs itself again, and qemu cannot exec an arm64 file")
def test_doctor_finds_nothing_wrong():
    luge("doctor")
