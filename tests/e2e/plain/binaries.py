"""Builds programs with no sleds and no runtime."""
import re
from pathlib import Path

from harness import PROGRAMS, TARGET_FLAGS, cached, luge, run
from judge import GCC, GXX

COMPILERS = {"gcc": ([GCC], [GXX]),
             "clang": (["clang-22", *TARGET_FLAGS], ["clang++-22", *TARGET_FLAGS])}


def plain(source, *flags, compiler="gcc", name=None):
    """`source` is in tests/programs. gcc is kept from merging and cloning what the tests count."""
    path = PROGRAMS / source
    words = [*COMPILERS[compiler][path.suffix == ".cpp"], "-O2", "-w", "-pthread", "-D_GNU_SOURCE",
             *(["-fno-ipa-icf", "-fno-ipa-sra", "-fno-ipa-cp"] if compiler == "gcc" else []),
             f"-I{PROGRAMS}", f"-I{PROGRAMS.parent.parent / 'include'}", path, *flags]
    return cached(name or path.stem, words, lambda output: run(*words, "-o", output, timeout=600))


def plugin(name="in_plugin", *flags):
    return plain("safety/plugin.c", f"-DNAME={name}", "-shared", "-fPIC", *flags,
                 name=f"lib{name}.so")


def stripped(binary, name=None):
    path = Path(name or binary.name).resolve()
    run("llvm-strip-22", binary, "-o", path)
    return path


def skipped(binary):
    """The reason that `luge list` gives, by function."""
    return dict(re.findall(r" (\S+)  \(skipped: (.*)\)$", luge("list", binary).stdout, re.M))
