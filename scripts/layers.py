"""usage: layers.py [BUILD FOLDER]. Checks that dependencies run one way, from the top of a tree.

No file may include a header of a layer that layers.txt puts after its own, and no units may form a
cycle. With a build folder, the same goes for the symbols that its object files use, which catches
a function that was declared by hand. A unit is NAME.h with NAME.c, NAME_sled.c and NAME.S, those in
the folders for each OS and CPU included.
"""
import graphlib
import json
import os
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

PLATFORMS = ("linux", "darwin", "x86_64", "arm64")
WITHOUT_LAYERS = ("bench", "bindings", "build", "debian", "examples", "include", "tests")
# Any layer may call libc, and the build binds some of those calls to these.
IN_PLACE_OF_LIBC = "luge_direct_"
Stack = list[Path]


@dataclass(frozen=True, order=True)
class Use:
    user: Path
    used: Path
    how: str

    def __str__(self) -> str:
        return f"{self.user} {self.how}"


def read_stacks() -> list[Stack]:
    text = re.sub(r"#.*\n", "", Path("layers.txt").read_text())
    return [[Path(name) for name in paragraph.split()] for paragraph in text.strip().split("\n\n")]


def source_files() -> list[Path]:
    tops = [top for top in Path().iterdir() if top.name not in WITHOUT_LAYERS and top.is_dir()]
    return sorted(path for top in tops for path in top.rglob("*.[chS]"))


def layer_of(path: Path, stacks: list[Stack]) -> Path | None:
    return next((folder for folder in path.parents if any(folder in s for s in stacks)), None)


def unit_of(path: Path) -> Path:
    folders = [name for name in path.parent.parts if name not in PLATFORMS]
    return Path(*folders, path.stem.removesuffix("_sled"))


def includes(files: list[Path]) -> Iterator[Use]:
    """A name without a folder is one that the build chooses by platform, so any file may be it."""
    for path in files:
        for name in re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', path.read_text(), re.M):
            spellings = {Path(name), Path(os.path.normpath(path.parent / name))}
            for header in files:
                if header in spellings or (header.name == name and header.parent.name in PLATFORMS):
                    yield Use(path, header, f"includes {header}")


def symbol_uses(files: list[Path], build: Path) -> Iterator[Use]:
    defined: dict[str, set[Path]] = defaultdict(set)
    needed: set[tuple[Path, str]] = set()
    for command in json.loads((build / "compile_commands.json").read_text()):
        source = Path(os.path.relpath(Path(command["directory"], command["file"])))
        built = Path(command["directory"], command["output"])
        # A fuzz target compiles some sources once more, and only on request.
        if source not in files or command["output"].startswith("tests/fuzz/"):
            continue
        for line in subprocess.check_output(["nm", "-gP", built], text=True).splitlines():
            name, kind = line.split()[:2]
            if name.startswith(IN_PLACE_OF_LIBC) and kind == "U":
                continue
            if kind in "Uwv":
                needed.add((source, name))
            else:
                defined[name].add(source)
    if not needed:
        raise SystemExit(f"{build} has no object files of this tree")
    for source, name in sorted(needed):
        yield from (Use(source, owner, f"uses {name} of {owner}") for owner in defined[name])


def is_allowed(use: Use, stacks: list[Stack]) -> bool:
    user, used = layer_of(use.user, stacks), layer_of(use.used, stacks)
    return not user or not used or any(
        user in stack and used in stack[:stack.index(user) + 1] for stack in stacks)


def cycles(uses: list[Use]) -> Iterator[list[Use]]:
    """Enough of them that cutting one use from each would leave none."""
    graph: dict[Path, dict[Path, Use]] = defaultdict(dict)
    for use in uses:
        if unit_of(use.user) != unit_of(use.used):
            graph[unit_of(use.user)].setdefault(unit_of(use.used), use)
    while True:
        try:
            graphlib.TopologicalSorter(graph).prepare()
            return
        except graphlib.CycleError as error:
            steps = list(pairwise(reversed(error.args[1])))
        yield [graph[user][used] for user, used in steps]
        del graph[steps[0][0]][steps[0][1]]


def problems(build: Path | None) -> Iterator[str]:
    stacks = read_stacks()
    files = source_files()
    for path in files:
        if not layer_of(path, stacks):
            yield f"{path} is in no layer of layers.txt"
        if path.stem.endswith(PLATFORMS):
            yield f"{path} belongs in a folder named for its platform"
    uses = [*includes(files), *(symbol_uses(files, build) if build else [])]
    yield from (f"{use}, against the layers" for use in uses if not is_allowed(use, stacks))
    for cycle in cycles([use for use in uses if is_allowed(use, stacks)]):
        yield "\n  ".join(["these form a cycle:", *map(str, cycle)])


def main() -> int:
    found = list(problems(Path(sys.argv[1]) if sys.argv[1:] else None))
    for problem in found:
        print(problem, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
