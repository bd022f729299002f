import os
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest
from building import LINK, SLEDS, by_clang, changed, for_system, set_map_version
from harness import PROGRAMS, build_text, luge, run

PLATFORMS = [(system, cpu) for system in ("linux", "macos") for cpu in ("x86_64", "arm64")]


def listed(binary):
    rows = [line.split(None, 6) for line in luge("list", binary).stdout.splitlines()[1:]]
    return {int(row[0]): (int(row[1], 16), *map(int, row[2:5]), row[6]) for row in rows}


def sleds_by_llvm(binary):
    text = run("llvm-xray-22", "extract", "--symbolize", binary).stdout
    rows = re.findall(r"id: (\d+), address: (\w+), function: (\w+), kind: ([\w-]+),.*"
                      r"function-name: '?([^']*?)'?, version", text)
    assert rows
    return [(int(id), int(at, 16), int(function, 16), kind, name)
            for id, at, function, kind, name in rows]


def listed_by_llvm(binary):
    sleds = sleds_by_llvm(binary)
    counts = Counter((id, kind) for id, _, _, kind, _ in sleds)
    kinds = ["function-enter", "function-exit", "tail-exit"]
    return {id: (function, *(counts[id, kind] for kind in kinds), name)
            for id, _, function, _, name in sleds}


@pytest.mark.parametrize("system, cpu", PLATFORMS)
def test_ids_and_sleds_are_those_of_llvm_xray(system, cpu):
    binary = for_system(system, cpu)
    assert listed(binary) == listed_by_llvm(binary)
    assert {row[-1] for row in listed(binary).values()} == {"main", "twice", "add", "never_called"}
    assert f"for {cpu} {system}" in luge("list", binary).stderr.lower()


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld"])
def test_cpp_library_is_listed_as_llvm_xray_lists_it(linker):
    library = by_clang(*SLEDS, *LINK, "-shared", "-fPIC", f"-fuse-ld={linker}",
                       source=PROGRAMS / "building/shapes.cpp")
    assert listed(library) == listed_by_llvm(library)
    assert "void shapes::shrink<long>(long)" in luge("list", library).stdout


@pytest.mark.parametrize("system, cpu", PLATFORMS)
def test_disassembly_marks_each_sled_and_names_callees(system, cpu):
    binary = for_system(system, cpu)
    text = luge("list", "--disasm", binary).stdout
    marked = re.findall(r"; (\w+) sled at \w+\n +(\w+)  (?:\w\w )+ *(\w+)", text)
    assert [int(at, 16) for _, at, _ in marked] == [sled[1] for sled in sleds_by_llvm(binary)]
    for kind, _, mnemonic in marked:
        assert mnemonic == ("b" if cpu == "arm64" else "ret" if kind == "exit" else "jmp")
    assert re.search(r"(call|bl) #?0x\w+ <twice>", text)
    assert "(unknown)" not in text


def test_universal_file_is_read_for_this_cpu():
    parts = {cpu: for_system("macos", cpu) for cpu in ("arm64", "x86_64")}
    own = "arm64" if os.uname().machine == "aarch64" else "x86_64"
    for flags in [], ["-fat64"]:
        run("llvm-lipo-22", "-create", *flags, *parts.values(), "-output", "both")
        assert listed("both") == listed(parts[own])
    for part in parts.values():
        run("llvm-lipo-22", "-create", part, "-output", "one")
        assert listed("one") == listed(part)


@pytest.mark.parametrize("system", ["linux", "macos"])
def test_stripped_functions_go_by_module_and_address(system):
    binary = for_system(system, "arm64")
    run("llvm-strip-22", binary, "-o", "bare")
    id, row = next((id, row) for id, row in listed(binary).items() if row[-1] == "add")
    assert listed("bare")[id] == (*row[:-1], f"bare+{row[0]:#x}")
    assert "ret" in luge("list", "--disasm", "bare").stdout


def test_control_characters_in_a_name_are_shown_escaped():
    binary = changed(for_system("linux", "x86_64"), lambda data: data.__setitem__(
        slice(data.index(b"twice"), data.index(b"twice") + 4), b"\x1b[2J"))
    for flags in [], ["--disasm"]:
        text = luge("list", *flags, binary).stdout
        assert "\x1b" not in text and "[2Je" in text


def test_event_sleds_are_counted():
    binary = build_text('int main(void) { __xray_customevent("a", 1); }', "-O0", "-Wl,-z,undefs",
                        "-shared", "-fPIC", runtime=False)
    assert luge("list", binary).stdout.splitlines()[1].split()[2:] == ["1", "1", "0", "1", "main"]


def test_unknown_map_version_is_named():
    binary = changed(by_clang(*SLEDS, *LINK, "-fuse-ld=bfd"), lambda data: set_map_version(data, 7))
    assert "version 7" in luge("list", binary, status=1).stderr


def test_what_cannot_be_listed_says_why():
    Path("text").write_text("hello\n")
    Path("empty").touch()
    os.mkfifo("fifo")
    shutil.copy(by_clang(*SLEDS, "-c"), "object")
    shutil.copy(by_clang("-static"), "static")
    shutil.copy(by_clang("--target=i686-linux-gnu", "-c"), "narrow")
    for system in "linux", "macos":
        Path(system).write_bytes(for_system(system, "x86_64").read_bytes()[:700])
    for name, why in {"text": "not an ELF or Mach-O file", "empty": "empty", ".": "directory",
                      "fifo": "not a regular file", "absent": "No such file", "narrow": "CPU",
                      "object": "link it first", "static": "linked statically",
                      "linux": "beyond the end", "macos": "beyond the end"}.items():
        done = luge("list", name, status=1)
        assert why in done.stderr and not done.stdout


def test_wrong_usage():
    luge("list", status=2)
    luge("list", "a", "b", status=2)
    assert "--disasm" in luge("list", "--disam", "a", status=2).stderr
