"""What can be read off the Mach-O files themselves, and that the loader is as strict as it says."""
import re

import pytest
from harness import ROOT, run

from .mac import Mac


def disassembly(path):
    """Its instructions, without their addresses, padding or data."""
    text = run("llvm-objdump-22", "-d", "--no-show-raw-insn", "--mattr=+all", "-mllvm",
               "--aarch64-neon-syntax=generic", path).stdout
    return re.findall(r"^ *[0-9a-f]+: +\t(?!int3|nop|udf)(.*)", text, re.M)


def test_no_instruction_names_x18():
    mac = Mac("arm64")
    for library in mac.archive, mac.dylib:
        code = disassembly(library)
        assert any(re.search(r"\bx17\b", line) for line in code)
        assert [line for line in code if re.search(r"\b[xw]18\b", line)] == []


def as_on_any_system(instruction):
    """Less comments, the thread register, and what a linker fills in."""
    instruction = re.split(r"\s+(?:;|//|#+ )|\s*<", instruction)[0].strip()
    instruction = re.sub(r"^(adrp\t\w+|bl?|cbn?z\t\w+|callq|j\w+)\b.*0x\w+$", r"\1", instruction)
    instruction = re.sub(r"\S*\(%rip\)", "(%rip)", instruction)
    return instruction.replace("%gs", "%fs").replace("TPIDRRO", "TPIDR")


@pytest.mark.parametrize("layer, source", [("process", "trampolines.S"), ("port", "preserve.S")])
def test_assembly_comes_out_as_on_linux(mac, layer, source):
    """The tests of every register and flag run on Linux alone, and the assemblers differ."""
    code = {}
    for system, target in ("linux", "linux-gnu"), ("darwin", "apple-macos12"):
        run("clang-22", f"--target={mac.family}-{target}", f"-I{ROOT}",
            f"-I{ROOT}/runtime/port/{system}/{mac.cpu}",
            f"-I{ROOT}/runtime/port/{system}", "-c", ROOT / "runtime" / layer / mac.cpu / source,
            "-o", system)
        code[system] = [as_on_any_system(line) for line in disassembly(system)
                        if not re.search(r"\bx18\b", line)]
    assert code["darwin"] == code["linux"] != []


def test_dylib_exports_the_api_alone_and_needs_only_libsystem(mac):
    names = run("llvm-nm-22", "-gUj", mac.dylib).stdout.split()
    declared = re.findall(r"^\w.*\b(luge_\w+)\(", (ROOT / "include/luge.h").read_text(), re.M)
    assert [name for name in names if "xray" not in name] == sorted(f"_{n}" for n in declared)
    needed = run("llvm-otool-22", "-L", mac.dylib).stdout
    assert re.findall(r"^\t\S*/(\w+)", needed, re.M) == ["libluge", "libSystem"]


def test_loader_refuses_writable_code_and_has_the_right_pages(mac):
    done = mac.run(mac.build("rules.c", runtime=None), refuses="")
    assert int(done.stdout) == {"arm64": 16384, "x86_64": 4096}[mac.cpu]
