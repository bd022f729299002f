"""The runtime picks its way of saving state by the CPU's features, so each way gets a model."""
import os
from pathlib import Path

import pytest
from harness import CPU, EMULATOR, PROGRAMS, Trace, build, run

SOURCES = PROGRAMS / "safety"
MACHINE = [SOURCES / CPU / "machine.c", SOURCES / CPU / "probe.S"]

# The probe of the whole state needs xsave.
WITHOUT_XSAVE = {"baseline": "qemu64", "sse4": "Nehalem"} if CPU == "x86_64" else {}
PROBED = {
    "x86_64": {"xsave alone": "Nehalem,+xsave", "avx": "SandyBridge",
               "avx2": "Haswell", "avx2 and xgetbv1": "EPYC"},
    "arm64": {"armv8.0": "cortex-a53", "narrowest sve": "max,sve-default-vector-length=16",
              "widest sve": "max,sve-default-vector-length=256"},
}[CPU]


def on_each(models):
    return pytest.mark.parametrize("model", models.values(), ids=models)


def run_on(model, binary, *arguments, status=0, **env):
    # The harness puts an arm64 program behind its emulator by itself.
    emulator = [] if EMULATOR else [os.environ["LUGE_TEST_OWN_EMULATOR"]]
    return run(*emulator, binary, *arguments, status=status, env={"QEMU_CPU": model, **env})


def assert_records_every_event(model, binary, scenario):
    done = run_on(model, binary, scenario, LUGE_OPTIONS="output=luge.trace")
    assert done.stdout == f"events {Trace().report['events']}\n"


@on_each({**WITHOUT_XSAVE, **PROBED})
@pytest.mark.parametrize("scenario", ["long_doubles", "vectors"])
def test_convention_survives(model, scenario):
    run_on(model, build(SOURCES / "conventions.c", *MACHINE, "-DWITH_HANDLER"), scenario)
    assert_records_every_event(model, build(SOURCES / "conventions.c", *MACHINE), scenario)


@on_each(PROBED)
@pytest.mark.parametrize("state", ["narrow", "wide"])
def test_whole_state_survives(model, state):
    run_on(model, build(SOURCES / "registers.c", *MACHINE, "-DWITH_HANDLER"), state)
    assert_records_every_event(model, build(SOURCES / "registers.c", *MACHINE), state)


@pytest.mark.cpu("x86_64")
def test_short_way_to_a_handler_needs_no_avx512():
    run_on("EPYC", build(SOURCES / "x86_64/short_way.c"))


# Apple's CPUs lack FA64. Their streaming vectors are 64 bytes, and the ordinary ones 16.
STREAMING = {"fa64": "max", "no fa64": "max,sme_fa64=off,sme-default-vector-length=64,"
                                       "sve-default-vector-length=16",
             "short streaming vectors": "max,sme-default-vector-length=16"}


def streaming_program():
    """With LLVM's own routines for saving ZA."""
    [routines] = Path(os.environ["LUGE_TEST_ARM64_ROOT"]).glob(
        "usr/lib/llvm-22/**/libclang_rt.builtins-aarch64.a")
    return build(SOURCES / "arm64/streaming.c", routines)


@pytest.mark.cpu("arm64")
@on_each(STREAMING)
@pytest.mark.parametrize("options, clock", [("", None), ("profile", None), ("", "monotonic")])
def test_streaming_mode_and_za_survive_a_recording(model, options, clock):
    run_on(model, streaming_program(), "recording", LUGE_OPTIONS=f"output=luge.trace {options}",
           LUGE_CLOCK=clock)
    assert Trace().counts() == {"add_one": 100000, "add_one_to_tile": 20000,
                                "add_outside_streaming": 20000, "ordinary": 20000}


@pytest.mark.cpu("arm64")
@on_each(STREAMING)
def test_streaming_mode_and_za_survive_a_handler_that_uses_za(model):
    run_on(model, streaming_program(), "handler")
