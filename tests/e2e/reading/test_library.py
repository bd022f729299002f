"""The reader is a library for servers too, so it must not print or end its process."""
from pathlib import Path

import pytest
from harness import BUILD, run

FORBIDDEN = {
    "exit", "_exit", "_Exit", "quick_exit", "atexit", "abort", "raise", "kill", "__assert_fail",
    "stdout", "stderr", "printf", "vprintf", "dprintf", "vdprintf", "puts", "putchar", "perror",
    "__printf_chk", "__vprintf_chk", "__dprintf_chk", "__vdprintf_chk", "write", "syslog",
    "err", "errx", "warn", "warnx", "error",
}


def imports_of(library, *support):
    """What all of `library` needs from outside, with the parts of `support` that it pulls in."""
    run("ld.lld-22", "-r", "-o", "whole.o", "--whole-archive", library, "--no-whole-archive",
        *support)
    listing = run("llvm-nm-22", "--undefined-only", "--just-symbol-name", "whole.o").stdout
    return set(listing.split())


def test_reader_refers_to_nothing_that_prints_or_exits():
    imports = imports_of(BUILD / "reader/libluge-reader.a", BUILD / "reader/libluge-support.a")
    assert "calloc" in imports and not {name for name in imports if name.startswith("luge_")}
    assert not imports & FORBIDDEN


@pytest.mark.parametrize("statement, name", [
    ("exit(n)", "exit"), ("assert(n)", "__assert_fail"), ('printf("x\\n")', "puts"),
    ('fprintf(stderr, "%d", n)', "stderr")])
def test_the_check_sees_an_offender_in_a_part_that_is_pulled_in(statement, name):
    Path("top.c").write_text("void part(int); void top(int n) { part(n); }")
    Path("part.c").write_text("#include <assert.h>\n#include <stdio.h>\n#include <stdlib.h>\n"
                              f"void part(int n) {{ {statement}; }}")
    run("clang-22", "-O2", "-c", "top.c", "part.c")
    for unit in "top", "part":
        run("llvm-ar-22", "rc", f"{unit}.a", f"{unit}.o")
    assert imports_of("top.a", "part.a") & FORBIDDEN == {name}
