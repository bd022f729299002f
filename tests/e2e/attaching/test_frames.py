"""The part of attaching on arm64 that can run under qemu-user."""
import pytest
from harness import run

from .targets import build_with_tracer

NO_SVE = 77


@pytest.mark.cpu("arm64")
@pytest.mark.parametrize("scenario", ["plain", "scalable", "recognised"])
def test_signal_frames_are_as_the_kernel_has_them(scenario):
    done = run(build_with_tracer("attaching/arm64/frame.c"), scenario, status=None)
    if done.returncode == NO_SVE:
        pytest.skip("needs SVE")
    assert (done.returncode, done.stdout, done.stderr) == (0, "checked\n", "")
