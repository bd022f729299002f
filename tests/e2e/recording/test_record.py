"""`luge record` and LUGE_OPTIONS."""
import os
import signal
import socket
import struct
from pathlib import Path

import pytest
from harness import (CLANGS, SHARED_RUNTIME, Trace, build, build_text, finish, luge, record,
                     record_line, run, start)

ALL = {"handle": 10, "parse": 10, "lookup": 10}
SMALL = """
__attribute__((noinline)) int leaf(int x) { __asm__ volatile(""); return x + 1; }
int main(void) { return leaf(leaf(-2)); }
"""
CPP = """
namespace net {
template <typename T> __attribute__((noinline)) T decode(T x) { __asm__ volatile(""); return x; }
__attribute__((noinline)) int send(int x) { __asm__ volatile(""); return x; }
}
int main(int argc, char **) { return net::decode(argc) - net::send(net::decode<char>(argc)); }
"""


@pytest.fixture
def program():
    return build("recording/api.c")


@pytest.mark.parametrize("clang", CLANGS)
@pytest.mark.parametrize("linked", [True, False])
def test_a_program_that_returns_at_once_is_traced_whole(clang, linked):
    trace = record(build_text(SMALL, clang=clang, runtime=linked))
    assert trace.counts() == {"main": 1, "leaf": 2}
    assert len(trace.stderr.splitlines()) == 1 and "luge.trace" in trace.stderr


@pytest.mark.parametrize("options, names", [
    ("--only parse", {"parse"}),
    ("--only=p* --only look??", {"parse", "lookup"}),
    ("--skip parse", {"handle", "lookup"}),
    ("--only *e --skip h*", {"parse"}),
])
def test_filters(program, options, names):
    trace = record(program, "plain", options=options.split())
    assert trace.counts() == {name: 10 for name in names}


def test_filters_match_demangled_names():
    names = record(build_text(CPP, suffix=".cpp"), options=["--only", "net::decode"]).counts()
    assert names == {"int net::decode<int>(int)": 1, "char net::decode<char>(char)": 1}


def test_a_filter_that_matches_nothing_is_named(program):
    trace = record(program, "plain", options=["--only", "prase"])
    assert "'prase' matched no function" in trace.stderr
    done = luge("report", status=None)
    assert "'prase' matched no function" in done.stdout + done.stderr


def test_a_static_program_without_the_runtime_is_explained():
    assert "statically" in record(build_text(SMALL, "-static", runtime=False)).stderr


@pytest.mark.parametrize("words, status, said", [
    ("--ony x --", 2, "did you mean '--only'"),
    ("--max-szie 1M --", 2, "did you mean '--max-size'"),
    ("--ring 8Q --", 2, "bad value '8Q' for ring"),
    ("--profile --ring 1M --", 2, "does not go with"),
    ("--for 1s --", 2, "-p PID"),
    ("-o missing/x --", 1, "missing/x"),
    ("-o . --", 1, "directory"),
    ("-- ./absent", 127, "no such command"),
])
def test_a_slip_is_refused_before_anything_runs(words, status, said):
    assert said in luge("record", *words.split(), "touch", "ran", status=status).stderr
    assert not os.listdir()


@pytest.mark.native("the shell cannot load an arm64 runtime")
def test_input_output_and_status_come_through():
    done = luge("record", "sh", "-c", "cat; echo oh >&2; exit 3", input="in", status=3)
    assert done.stdout == "in" and done.stderr.startswith("oh\n")
    luge("record", "sh", "-c", "kill -ABRT $$", status=128 + signal.SIGABRT)


@pytest.mark.parametrize("sent", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGUSR1])
def test_signals_are_passed_on(sent):
    line = record_line(build("recording/server.c"), "interactive", options=["--ring", "64K"])
    with start(*line, preexec_fn=lambda: signal.signal(sent, signal.SIG_DFL)) as child:
        child.stdout.readline()
        child.send_signal(sent)
        assert child.wait(60) == 128 + sent
        finish(child, None)


def test_the_output_may_name_the_pid_and_the_host(program):
    run(program, "plain", env={"LUGE_OPTIONS": "output=%h-%p.luge"})
    run(*record_line(program, "plain", options=["-o", "%h-%p.luge"]))
    assert len(os.listdir()) == 2
    for name in os.listdir():
        assert name == f"{socket.gethostname()}-{Trace(name).report['threads'][0]['pid']}.luge"


def test_the_environment_starts_a_linked_runtime(program):
    done = run(program, "plain", env={"LUGE_OPTIONS": "output='a b' skip=h*"})
    assert Trace("a b").counts() == {"parse": 10, "lookup": 10} and not done.stderr


@pytest.mark.native("the emulator would be preloaded too")
def test_the_environment_starts_a_preloaded_runtime():
    run(build_text(SMALL, runtime=False),
        env={"LUGE_OPTIONS": "output=x", "LD_PRELOAD": SHARED_RUNTIME})
    assert Trace("x").calls("leaf") == 2


@pytest.mark.parametrize("options, said, counts", [
    ("output=luge.trace aloc", "did you mean 'alloc'", ALL),
    ("output=luge.trace control=lots", "bad value 'lots'", ALL),
    ("outptu=luge.trace", "did you mean 'output'", None),
    ("only=parse", "names no output", None),
    ("output=missing/x", "missing/x", None),
])
def test_the_runtime_warns_once_and_lets_the_program_run(program, options, said, counts):
    warning, = run(program, "plain", env={"LUGE_OPTIONS": options}).stderr.splitlines()
    assert said in warning
    assert (Trace().counts() if os.listdir() else None) == counts


def changed_copy(change):
    """SMALL, with `change` applied to its bytes, given the offset of its sled map."""
    original = build_text(SMALL, runtime=False)
    run("llvm-objcopy-22", "--dump-section", "xray_instr_map=map", original, "unused")
    content = bytearray(original.read_bytes())
    change(content, content.index(Path("map").read_bytes()))
    Path("changed").write_bytes(content)
    Path("changed").chmod(0o755)
    return "./changed"


def test_an_unknown_map_version_is_refused_by_name():
    def renumber(content, row):
        content[row + 18] = 9
    trace = record(changed_copy(renumber))
    assert "version 9" in trace.stderr and not trace.counts()


def test_a_sled_that_holds_something_else_is_left_alone():
    def spoil(content, row):
        content[row + struct.unpack_from("<q", content, row)[0] + 6] = 0xcc
    trace = record(changed_copy(spoil))
    assert trace.counts() == {"main": 1} and "unexpected" in trace.stderr


def test_with_standard_error_closed_the_summary_stays_out_of_the_trace():
    trace = record(build_text(SMALL), preexec_fn=lambda: os.close(2))
    assert trace.calls("leaf") == 2
