"""What an XRay handler itself runs calls no handler, and one that is left silences nothing."""
import pytest
from harness import PROGRAMS, build, run

from .verdict import record_complete


def program(*flags):
    return build("xray/handlers_with_sleds.c", PROGRAMS / "xray/exceptions.cpp", "-lstdc++", *flags)


@pytest.mark.parametrize("scenario", [
    "own_sleds", "callee_sleds", "large_frame", "argument", "events", "unwinding_within",
    "signal_within", "longjmp", "longjmp_then_deeper", "exception_then_deeper",
    "longjmp_from_signal_stack"])
def test_handler_hears_the_program_and_not_itself(scenario):
    run(program(), scenario)


def test_handler_hears_again_after_a_longjmp_that_cannot_be_hooked():
    run(program("-static"), "longjmp")


def test_recording_has_the_calls_that_a_handler_makes():
    record_complete(program(), "callee_sleds")
