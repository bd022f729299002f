"""The linker keeps one copy of an inline function, and the sled map's rows for all of them."""
import pytest
from building import SLEDS
from harness import luge, run

from .mac import SOURCES

COUNTS = {"main": 1, "first(int)": 1, "second(int)": 1, "int twice<int>(int)": 3}


@pytest.mark.parametrize("linker", ["lld", "ld64"])
@pytest.mark.parametrize("levels", ["222", "022", "202", "020"])
def test_function_is_traced_and_listed_once(mac, linker, levels):
    """At another level of optimisation a copy has its sleds in other places."""
    for name, level in zip(["main", "first", "second"], levels):
        run(*mac.compiler(), *SLEDS, "-w", f"-O{level}", "-fno-exceptions", "-c",
            *([] if name == "main" else [f"-DPART={name}"]), SOURCES / "inline.cpp",
            "-o", f"{name}.o")
    # Apple's linker warns of any row that leads to an exported inline function.
    run(*(word for word in mac.compiler(linker=linker) if word != "-Wl,-fatal_warnings"),
        "first.o", "second.o", "main.o",
        *(word for flag in mac.link_flags("static") for word in ("-Xlinker", flag)))
    trace = mac.trace("a.out")
    assert (trace.counts(), trace.stderr) == (COUNTS, "")
    assert trace.unfinished("int twice<int>(int)") == 0
    listed = luge("list", "a.out")
    assert sorted(row.split(None, 6)[6] for row in listed.stdout.splitlines()[1:]) == sorted(COUNTS)
    assert "4 functions with 8 sleds" in listed.stderr
