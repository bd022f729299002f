"""Every register, the flags and errno survive every sled."""
import re
from pathlib import Path

import pytest
from harness import CLANGS, record, run

from .verdict import (ARM64, MACHINE, WAYS_TO_STORE, X86_64, every_way_to_store, printed, program,
                      record_complete)

CONVENTIONS = ["scalars", "long_doubles", "vectors", "preserving", "static_chain",
               "indirect_tail_calls", "error_number"]
PATHS = {
    **WAYS_TO_STORE,
    "wrapping ring": {"options": ["--ring", "64K"]},
    "quick ticks": {"options": ["--ring", "64K", "--resolution", "10us"]},
    "when": {"options": ["--ring", "64K", "--when", "probed_*>1ns"]},
    "budget": {"options": ["--budget", "5%"]},
    "full": {"options": ["--max-size", "256K"]},
}


def needs_cpu_feature(name):
    has = re.search(rf"\b{name}\b", Path("/proc/cpuinfo").read_text())
    return [X86_64, pytest.mark.skipif(not has, reason=f"this CPU lacks {name}")]


VARIANTS = [
    pytest.param("vectors", ["-mavx", "-DLANES=4"], marks=needs_cpu_feature("avx"), id="avx"),
    pytest.param("vectors", ["-mavx512f", "-DLANES=8"], marks=needs_cpu_feature("avx512f"),
                 id="avx512"),
    pytest.param("indirect_tail_calls", ["-mretpoline"], marks=X86_64, id="retpoline"),
    pytest.param("indirect_tail_calls", ["-fcf-protection=full"], marks=X86_64, id="cet"),
    pytest.param("indirect_tail_calls", ["-mbranch-protection=bti"], marks=ARM64, id="bti"),
    pytest.param("indirect_tail_calls", ["-mbranch-protection=standard"], marks=ARM64, id="pac"),
    *(pytest.param(name, [], id=name) for name in CONVENTIONS),
]


def assert_every_event_stored(trace):
    assert [[trace.report["events"]]] == printed(trace.stdout, "events")


@pytest.mark.parametrize("state", ["narrow", "wide"])
@pytest.mark.parametrize("path", PATHS.values(), ids=PATHS)
def test_whole_state_survives_first_event_fast_path_and_refills(path, state):
    trace = record(program("registers.c", *MACHINE), state, **path)
    assert trace.calls("probed_leaf") > 0


def test_whole_state_survives_the_way_to_a_preloaded_runtime():
    assert_every_event_stored(record(program("registers.c", *MACHINE, runtime=False), "wide"))


@pytest.mark.parametrize("state", ["narrow", "wide"])
def test_whole_state_survives_a_handler(state):
    run(program("registers.c", *MACHINE, "-DWITH_HANDLER"), state)


@pytest.mark.parametrize("scenario, flags", VARIANTS)
def test_convention_survives_recording(scenario, flags):
    assert_every_event_stored(record(program("conventions.c", *MACHINE, *flags), scenario))


@pytest.mark.parametrize("scenario, flags", VARIANTS)
def test_convention_survives_a_handler(scenario, flags):
    run(program("conventions.c", *MACHINE, "-DWITH_HANDLER", *flags), scenario)


@pytest.mark.parametrize("clang", CLANGS[:-1])
def test_arguments_of_tail_calls_survive_under_older_clangs(clang):
    binary = program("conventions.c", *MACHINE, clang=clang)
    for scenario in ["scalars", "indirect_tail_calls"]:
        assert_every_event_stored(record(binary, scenario))


def test_state_survives_event_and_argument_handlers():
    run(program("custom_event.c", *MACHINE), "handlers")


@pytest.mark.parametrize("clang", CLANGS)
def test_untaken_conditional_tail_call_logs_no_exit(clang):
    trace = record(program("conditional_tail.c", *MACHINE, "-Os", clang=clang), "branches")
    assert_every_event_stored(trace)
    assert not any(row["unfinished"] for row in trace.report["functions"])


@pytest.mark.parametrize("clang", [14, 16])
def test_untaken_conditional_tail_call_reaches_no_handler(clang):
    run(program("conditional_tail.c", *MACHINE, "-Os", "-DWITH_HANDLER", clang=clang), "branches")


@pytest.mark.parametrize("clang", [14, 16])
def test_untaken_conditional_tail_call_leaves_the_red_zone_alone(clang):
    trace = record(program("conditional_tail.c", *MACHINE, "-Os", clang=clang), "red_zone")
    assert trace.counts() == {"keeps_a_word": 200, "keeps_an_array": 200, "taken": 200}


@X86_64
@pytest.mark.parametrize("clang", [14, 16])
def test_the_compiler_does_make_conditional_tail_calls(clang):
    code = run("llvm-objdump-22", "-d", program("conditional_tail.c", *MACHINE, "-Os", clang=clang))
    assert len(set(re.findall(r"\t(j(?!mp)\w+)\t\S+ <taken>", code.stdout))) >= 10


@every_way_to_store
@pytest.mark.parametrize("scenario", ["sampled", pytest.param("stepped", marks=X86_64)])
def test_backtrace_from_a_signal_is_true(scenario, way):
    record_complete(program("unwind.c"), scenario, **way)


@pytest.mark.parametrize("scenario", ["sampled", pytest.param("stepped", marks=X86_64)])
def test_backtrace_far_from_the_runtime_is_true_except_on_the_island(scenario):
    record_complete(program("unwind.c", "-no-pie", runtime=False), scenario, "far")
