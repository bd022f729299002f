"""Linking the runtime leaves CET and BTI on. tests/cpus runs it with BTI enforced."""
import re

from harness import CPU, SHARED_RUNTIME, STATIC_RUNTIME, run

from .verdict import X86_64

CLAIM = {"x86_64": "x86 feature: IBT, SHSTK", "arm64": "aarch64 feature: BTI, PAC"}[CPU]


def test_linker_finds_the_claim_in_every_object():
    run("ld.lld-22", "-r", "--whole-archive", STATIC_RUNTIME, "-o", "all.o")
    assert CLAIM in run("llvm-readelf-22", "-n", "all.o").stdout


@X86_64
def test_whatever_can_be_reached_indirectly_begins_with_endbr64():
    code = run("llvm-objdump-22", "-dr", "--no-show-raw-insn", STATIC_RUNTIME).stdout
    first_instructions = dict(re.findall(r"^\w+ <(\w+)>:\n +\w+:\s+(\w+)", code, re.M))
    run("llvm-strip-22", "--strip-debug", STATIC_RUNTIME, "-o", "bare.a")
    relocations = run("llvm-readelf-22", "-r", "bare.a").stdout
    taken = re.findall(r"R_X86_64_(?!PLT32)\w+ +\w+ (\w+)", relocations)
    exported = re.findall(r" [TW] (\w+)", run("llvm-nm-22", "-D", SHARED_RUNTIME).stdout)
    reachable = {*taken, *exported} & set(first_instructions)
    assert {"luge_probe", "luge_cpu_call_at_boundary", "__xray_CustomEvent"} <= reachable
    # These two are the bounds of the trampolines, and nothing branches to them.
    assert {name for name in reachable if first_instructions[name] != "endbr64"} <= {
        "luge_trampolines", "luge_trampolines_end"}
