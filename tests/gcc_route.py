"""`luge cc` and `luge c++` with gcc, for the CPU under test."""
import shlex
from pathlib import Path

from harness import BUILD, EMULATOR, PROGRAMS, Done, Environment, Word, cached, luge
from judge import GCC, GXX

SOURCES = PROGRAMS / "gcc"
WRAPPER = BUILD / "cli/assemble/as"


def write_script(path: Path, text: str) -> None:
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


def runnable(compiler: str) -> str:
    """The kernel cannot run the arm64 wrapper, so gcc is led to a script that has qemu do it."""
    if not EMULATOR:
        return compiler
    wrapper = cached("as", WRAPPER, lambda path: write_script(
        path, f'exec {shlex.join([EMULATOR, str(WRAPPER)])} "$@"'))
    return str(cached(compiler, WRAPPER, lambda path: write_script(path, f"""
        for word; do
            shift
            [ "$word" = '-B{WRAPPER.parent}/' ] && word='-B{wrapper.parent}/'
            set -- "$@" "$word"
        done
        exec {compiler} "$@" """)))


def with_gcc() -> Environment:
    return {"LUGE_CC": runnable(GCC), "LUGE_CXX": runnable(GXX)}


def gcc(*words: Word, command: str = "cc", env: Environment = {}, **settings: object) -> Done:
    """It must say nothing, unless a `status` is given."""
    done = luge(command, *words, env={**with_gcc(), **env}, **settings)
    assert "status" in settings or not done.stderr, done.stderr
    return done


def by_gcc(*words: Word, command: str = "cc", name: str = "program") -> Path:
    """What `luge cc -O2` makes of files that are given by absolute path."""
    return cached(name, (command, words), lambda path: gcc(
        "-O2", *words, "-o", path, command=command, timeout=600))


def sleds(binary: Word) -> dict[str, tuple[int, ...]]:
    """The entry, exit and tail sleds of each function, which must have one run of rows."""
    rows = [line.split(None, 6) for line in luge("list", binary).stdout.splitlines()[1:]]
    assert len({row[1] for row in rows}) == len(rows)
    return {row[6]: tuple(map(int, row[2:5])) for row in rows}
