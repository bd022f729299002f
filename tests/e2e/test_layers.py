"""scripts/layers.py, on a small tree of two programs that share their lowest layer."""
import json
import sys
from pathlib import Path

import pytest
from harness import ROOT, run

TREE = {
    "layers.txt": "# A comment.\n\nsrc/low\nsrc/mid\nsrc/high\n\nsrc/low\ntool\n",
    "src/low/a.h": "",
    "src/low/b.h": '#include "src/low/a.h"\n',
    "src/mid/linux/os_port.h": "",
    "src/high/top.h": '#include "src/low/b.h"\n#include "os_port.h"\n',
    "src/high/top_sled.c": '#include "src/high/top.h"\nvoid top(void) {}\n',
    "tool/main.c": '#include "src/low/a.h"\n',
}


def check(files, *words, status):
    for name, text in {**TREE, **files}.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    return run(sys.executable, ROOT / "scripts/layers.py", *words, status=status).stderr


def test_tree_that_keeps_to_its_layers_passes():
    assert check({}, status=0) == ""


@pytest.mark.parametrize("name, text, complaint", [
    ("src/low/c.c", '#include "src/high/top.h"\n', "includes src/high/top.h, against"),
    ("src/low/c.c", '#include "../high/top.h"\n', "includes src/high/top.h, against"),
    ("src/low/c.c", '#include "os_port.h"\n', "includes src/mid/linux/os_port.h, against"),
    ("tool/c.c", '#include "src/high/top.h"\n', "includes src/high/top.h, against"),
    ("src/low/a.c", '#include "src/low/b.h"\n', "cycle"),
    ("src/low/a_sled.c", '#include "src/low/b.h"\n', "cycle"),
    ("src/low/darwin/a.c", '#include "src/low/b.h"\n', "cycle"),
    ("src/new/c.c", "", "in no layer"),
    ("new/c.c", "", "in no layer"),
    ("src/low/c_linux.c", "", "folder named for its platform"),
])
def test_fault_is_named(name, text, complaint):
    said = check({name: text}, status=1)
    assert name in said and complaint in said


def test_call_upwards_without_an_include_is_found_in_the_objects():
    files = {"src/low/c.c": "void top(void);\nvoid c(void) { top(); }\n"}
    check(files, status=0)
    commands = [{"directory": str(Path.cwd()), "file": source, "output": f"{number}.o"}
                for number, source in enumerate(["src/low/c.c", "src/high/top_sled.c"])]
    for command in commands:
        run("cc", "-I.", "-Isrc/mid/linux", "-c", command["file"], "-o", command["output"])
    Path("compile_commands.json").write_text(json.dumps(commands))
    assert "src/low/c.c uses top of src/high/top_sled.c, against" in check(files, ".", status=1)
