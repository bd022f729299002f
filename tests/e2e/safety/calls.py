"""System calls by name, and the runtime's as docs/safety.md lists them."""
import functools
import re

from harness import CPU, ROOT, run

from .verdict import program


@functools.cache
def numbers():
    macros = run("clang-22", "-dM", "-E", "-include", "asm/unistd.h", "-xc", "/dev/null").stdout
    values = dict(re.findall(r"#define (__NR\w+) (\w+)", macros))
    return {name.removeprefix("__NR_"): int(values.get(value, value))
            for name, value in values.items() if name.startswith("__NR_")}


def documented():
    """The names in each row of the table, for this CPU."""
    text = (ROOT / "docs/safety.md").read_text().split("### The runtime's system calls")[1]
    rows = dict(re.findall(r"^\| ([^|]+?) \| `([a-z0-9_ ]+)` \|", text.split("\n## ")[0], re.M))
    return {row: names.split() for row, names in rows.items()
            if not row.endswith(("x86_64", "arm64")) or row.endswith(CPU)}


def all_documented():
    return sorted({name for names in documented().values() for name in names})


def sandboxed(scenario, names=(), way="prctl", action="kill", kind="allow"):
    """The command of a scenario in sandbox.c."""
    return [program("sandbox.c"), scenario, way, action, kind,
            *(numbers()[name] for name in sorted(set(names)))]
