"""Any threads may patch at once, under load, and in a child forked meanwhile."""
import errno

import pytest
from harness import EMULATOR, Trace, record, run

from .verdict import (ARM64, X86_64, assert_complete, linked_and_preloaded, printed, program,
                      record_complete)

NO_MDWE = 77
EXPLANATION = "the system forbids writing code"
needs_mdwe = pytest.mark.native("qemu itself must write code")


def unless_kernel_lacks_mdwe(done):
    if done.returncode == NO_MDWE:
        pytest.skip("this kernel lacks PR_SET_MDWE")
    assert done.returncode == 0, done.stderr
    return done


@pytest.mark.parametrize("scenario", ["threads_toggle_under_load", "fork_meanwhile",
                                      "threads_start_and_stop_under_load"])
def test_patching_from_many_threads(scenario):
    assert_complete(Trace(done=run(program("patching.c"), scenario)))


@pytest.mark.parametrize("scenario", ["toggle_under_load", "threads_toggle", "fork_meanwhile"])
def test_patching_for_a_handler_from_many_threads(scenario):
    # qemu translates the code again after each round.
    run(program("patching_handlers.c"), scenario, 100 if EMULATOR else 3000)


@pytest.mark.parametrize("flags", [
    "-O2", "-Os -ffunction-sections -Wl,--gc-sections",
    pytest.param("-fcf-protection=full", marks=X86_64),
    pytest.param("-mbranch-protection=standard", marks=ARM64)])
def test_one_function_is_patched_alone(flags):
    run(program("patching_handlers.c", *flags.split()), "one_function")


@linked_and_preloaded
def test_no_code_is_left_writable(linked):
    unresolved = [] if linked else ["-Wl,--unresolved-symbols=ignore-all,-z,lazy", "-no-pie"]
    record_complete(program("patching.c", *unresolved, runtime=linked), "plain")


@needs_mdwe
def test_forbidden_patching_fails_cleanly_and_says_why():
    done = unless_kernel_lacks_mdwe(run(program("patching.c"), "forbidden", status=None))
    [[error, *_]] = printed(done.stdout, "refused")
    assert error in (errno.EACCES, errno.EPERM) and EXPLANATION in done.stdout


@needs_mdwe
def test_stopping_is_safe_once_patching_is_forbidden():
    done = unless_kernel_lacks_mdwe(run(program("patching.c"), "forbidden_later", status=None))
    assert_complete(Trace(done=done))


@needs_mdwe
def test_forbidden_patching_for_a_handler_fails_cleanly():
    unless_kernel_lacks_mdwe(run(program("patching_handlers.c"), "forbidden", status=None))


@needs_mdwe
def test_recording_explains_forbidden_patching():
    unless_kernel_lacks_mdwe(run(program("patching.c"), "forbidden_from_the_start", status=None))
    trace = record(program("patching.c"), "forbidden_from_the_start")
    assert EXPLANATION in trace.stderr and not trace.counts()
