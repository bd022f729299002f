"""On x86_64 clang drops an indirect tail call that has a sled under -fsanitize=kcfi."""
from pathlib import Path

import pytest
from building import LINK, SLEDS, by_clang
from harness import PROGRAMS, TARGET_FLAGS, build, luge, record, run

SOURCE = PROGRAMS / "building/indirect_tail_call.c"
KCFI = "-fsanitize=kcfi"


@pytest.mark.parametrize("clang", [16, 19, 22])
def test_indirect_tail_call_reaches_its_target(clang):
    trace = record(build(SOURCE, KCFI, clang=clang))
    assert trace.stdout == "right\n"
    assert trace.counts() == {"main": 1, "forward": 1, "right": 1}


@pytest.mark.parametrize("flags", [["@flags"], ["-fsanitize=null,kcfi", "-fsanitize-trap=null"],
                                   [KCFI, "-foptimize-sibling-calls"], [KCFI, "-flto"]])
def test_however_it_is_asked_for(flags):
    Path("flags").write_text(KCFI)
    assert not luge("cc", *TARGET_FLAGS, "-O2", *flags, "-c", SOURCE, "-o", "a.o").stderr
    luge("cc", *TARGET_FLAGS, "-O2", "-fuse-ld=lld", "a.o")
    assert run("./a.out").stdout == "right\n"


@pytest.mark.parametrize("flags", [[], [KCFI, "-fno-sanitize=kcfi"], [KCFI, "-fno-xray-instrument"],
                                   [KCFI, "--target=aarch64-linux-gnu"]])
def test_tail_calls_stay_where_they_are_safe(flags):
    assert "sibling" not in luge("cc", "-###", "-O2", *flags, "-c", SOURCE).stderr


@pytest.mark.cpu("x86_64")
def test_musttail_is_refused():
    words = ["cc", "-O2", KCFI, "-DTAIL=__attribute__((musttail))", "-c", SOURCE, "-o", "a.o"]
    assert "musttail" in luge(*words, status=1).stderr and not Path("a.o").exists()
    luge(*words, "-fno-xray-instrument")


@pytest.mark.cpu("x86_64")
def test_doctor_finds_the_dropped_jump_in_a_program_built_by_hand():
    report = luge("doctor", by_clang(*SLEDS, *LINK, KCFI, source=SOURCE), status=1).stdout
    assert "forward lacks the jump" in report
    luge("doctor", by_clang(*SLEDS, *LINK, source=SOURCE))
