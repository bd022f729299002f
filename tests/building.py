"""Binaries for the tests of `luge cc`, `luge list` and `luge doctor`."""
import struct
from pathlib import Path

from harness import PROGRAMS, TARGET_FLAGS, cached, run

SUM = PROGRAMS / "building/sum.c"
SUM_COUNTS = {"main": 1, "twice": 10, "add": 20}
SLEDS = ["-fxray-instrument", "-fxray-instruction-threshold=1"]
LINK = ["-fno-xray-link-deps"]


def by_clang(*flags, name="sum", source=SUM):
    """Built by clang alone, with no sleds unless `flags` ask for them."""
    return cached(name, (source, flags), lambda path: run(
        "clang-22", *TARGET_FLAGS, "-O2", source, *flags, "-o", path))


def for_system(system, cpu):
    """The sum program, with sleds, for "linux" or "macos". It has no library, so cannot be run."""
    target = f"{cpu}-apple-macos12" if system == "macos" else f"{cpu}-linux-gnu"
    flags = ["-Wl,-adhoc_codesign"] if system == "macos" else ["-Wl,-e,main"]
    return by_clang(f"--target={target}", *SLEDS, *LINK, "-nostdlib", "-fuse-ld=lld", *flags)


def changed(original, change, name="changed"):
    """A copy in the current folder, after `change` has edited its bytes."""
    data = bytearray(original.read_bytes())
    change(data)
    Path(name).write_bytes(data)
    return Path(name)


def set_map_version(data, version):
    """The first row of the map is the first entry sled with that padding, in these small files."""
    data[data.index(b"\xff\xff\0\0\2" + bytes(13)) + 4] = version


def harden(data):
    """Sets the flag that `codesign --options runtime` does, in the code directory."""
    flags = data.index(b"\xfa\xde\x0c\x02") + 12
    struct.pack_into(">I", data, flags, struct.unpack_from(">I", data, flags)[0] | 0x10000)
