"""The programs that test sleds behave, and are counted, just the same with none."""
import pytest
from harness import STATIC_RUNTIME, record

from safety.verdict import MACHINE, X86_64, every_way_to_store, printed, record_complete
from .binaries import COMPILERS, plain, skipped

each_compiler = pytest.mark.parametrize("compiler", COMPILERS)
HARDENED = [pytest.param("-fcf-protection=full", marks=X86_64),
            pytest.param("-mbranch-protection=standard", marks=pytest.mark.cpu("arm64"))]


def with_api(source):
    return plain(f"safety/{source}", STATIC_RUNTIME, "-ldl", compiler="clang")


@each_compiler
@pytest.mark.parametrize("flag", ["-O2", "-O0", "-no-pie", "-fno-plt", *HARDENED])
def test_exceptions_jumps_and_fibers(compiler, flag):
    for scenario in "long_jumps", "exceptions", "coroutines":
        record_complete(plain("safety/flow.cpp", flag, compiler=compiler), scenario)


@each_compiler
def test_code_with_no_padding_is_exact_in_what_is_not_skipped(compiler):
    binary = plain("safety/flow.cpp", "-Os", compiler=compiler)
    for scenario in "long_jumps", "exceptions", "coroutines":
        trace = record(binary, scenario)
        for name, entries, _ in printed(trace.stdout, "expect"):
            assert trace.calls(name) == (0 if name in skipped(binary) else entries)


@every_way_to_store
def test_every_way_to_store(way):
    record_complete(plain("safety/flow.cpp", "-O2"), "exceptions", **way)
    record_complete(with_api("signals.c"), "storm", **way)


@pytest.mark.parametrize("source, scenario", [
    ("signals.c", "storm_on_alternate_stack"), ("signals.c", "handlers_jump_out"),
    ("signals.c", "nested_in_threads"), ("threads.c", "many_at_once"),
    ("threads.c", "cancellation_pending"), ("processes.c", "fork fork exit"),
    ("processes.c", "fork_tree")])
def test_signals_threads_and_children(source, scenario):
    record_complete(with_api(source), *scenario.split())


@pytest.mark.parametrize("scenario", ["scalars", "long_doubles", "vectors", "preserving",
                                      "static_chain", "indirect_tail_calls", "error_number"])
def test_conventions(scenario):
    assert record(plain("safety/conventions.c", *MACHINE, compiler="clang"), scenario).counts()


@pytest.mark.parametrize("scenario", ["branches", "red_zone"])
def test_conditional_tail_calls(scenario):
    binary = plain("safety/conditional_tail.c", *MACHINE, "-Os", compiler="clang")
    trace = record(binary, scenario)
    assert trace.calls("taken") and not any(row["unfinished"] for row in trace.report["functions"])


@each_compiler
def test_backtrace_from_a_timer_is_true_in_stubs_and_on_islands(compiler):
    record_complete(plain("safety/unwind.c", compiler=compiler), "sampled")


@pytest.mark.parametrize("flags", [[], ["-static-libgcc", "-static-libstdc++"]], ids=["so", "a"])
def test_exception_from_a_fault_in_a_moved_instruction(flags):
    record_complete(plain("plain/faults.cpp", "-fnon-call-exceptions", *flags))
