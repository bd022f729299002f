"""A stripped Mach-O program takes its names and lines from its .dSYM."""
import json
import re
from pathlib import Path

import pytest
from building import LINK, SLEDS
from harness import ROOT, Trace, luge, run

from .mac import SOURCES


def build_stripped(mac, program, bundle, dwarf):
    """Returns the line of fib(), as LLVM reads it."""
    Path(program).parent.mkdir(parents=True, exist_ok=True)
    compiler = [*mac.compiler(), *SLEDS, "-Qunused-arguments"]
    run(*compiler, f"-gdwarf-{dwarf}", f"-I{ROOT / 'include'}", "-c",
        SOURCES / "calls.c", "-o", "calls.o")
    run(*compiler, *LINK, "calls.o", f"-Wl,-force_load,{mac.archive}", "-o", "whole")
    run("dsymutil-22", "whole", "-o", bundle)
    folder = Path(bundle, "Contents/Resources/DWARF")
    (folder / "whole").rename(folder / "app")
    run("llvm-strip-22", "whole", "-o", program)
    said = run("llvm-dwarfdump-22", "--name=fib", bundle).stdout
    return int(re.search(r"DW_AT_decl_line\s+\((\d+)\)", said)[1])


@pytest.mark.parametrize("program, bundle, dwarf", [
    ("app", "app.dSYM", 4), ("A.app/Contents/MacOS/app", "A.app.dSYM", 5)])
def test_names_and_lines_come_from_the_dsym(mac, program, bundle, dwarf):
    line = build_stripped(mac, program, bundle, dwarf)
    row = mac.trace(Path(program).resolve(), "plain").row("fib")
    assert (row["calls"], Path(row["file"]).name, row["line"]) == (21891, "calls.c", line)

    Path(bundle).rename("elsewhere")
    assert not Trace().rows("fib")
    report = json.loads(luge("report", "--json", "--binary", "elsewhere").stdout)
    assert row in report["functions"]
