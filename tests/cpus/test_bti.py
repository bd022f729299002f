"""BTI stays on under luge, and luge runs under it. qemu's newest model enforces it."""
import signal

import pytest
from harness import PROGRAMS, SHARED_RUNTIME, Trace, build, build_library

from test_models import run_on

pytestmark = pytest.mark.cpu("arm64")

SOURCE = PROGRAMS / "safety/arm64/guarded.c"


def program(*link_flags):
    """Without start files, since one object that lacks the note unguards a whole library."""
    library = build_library(SOURCE, "-DLIBRARY", "-mbranch-protection=bti", "-nostartfiles",
                            *link_flags, runtime=False)
    return build(SOURCE, library, SHARED_RUNTIME, f"-Wl,-rpath,{SHARED_RUNTIME.parent}",
                 runtime=False)


def test_patched_library_stays_guarded():
    run_on("max", program(), "past_the_landing_pad", status=-signal.SIGILL)
    run_on("max", program(), "past_the_landing_pad", status=-signal.SIGILL,
           LUGE_OPTIONS="output=luge.trace")
    assert Trace().counts() == {"in_library": 10}


def test_library_that_was_not_guarded_stays_so():
    unmarked = program(build("safety/plugin.c", "-c", "-fPIC", name="plain.o", runtime=False))
    run_on("max", unmarked, "past_the_landing_pad", LUGE_OPTIONS="output=luge.trace")
    assert Trace().calls("in_library") == 11


def test_marked_library_is_traced_on_a_cpu_without_bti():
    run_on("cortex-a53", program(), "past_the_landing_pad", LUGE_OPTIONS="output=luge.trace")
    assert Trace().counts() == {"in_library": 11}


@pytest.mark.parametrize("options", ["", "profile", "resolution=1ms control"])
def test_runtime_has_every_landing_pad_that_it_needs(options):
    run_on("max", program(), "guarded_runtime", f"output=luge.trace {options}")
    assert Trace().calls("work") == 100000
