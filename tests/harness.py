"""Builds, runs and traces programs for the tests, each of which starts in an empty folder.

    trace = record(build("fib.c"), "10", options=["--skip", "main"])
    assert trace.calls("fib") == 177
    assert "fib" in luge("report", trace.path).stdout

Every command has a time limit and must end with `status`: 0 unless given, None for any.
LUGE_TEST_BUILD names the build folder, by default build/. With LUGE_TEST_EMULATOR and
LUGE_TEST_CROSS_BUILD, which `scripts/test arm64` sets, programs are built for arm64 and run under
qemu, as are the commands that handle the runtime; traces are still read by the native command.
"""
import contextlib
import fcntl
import functools
import hashlib
import json
import os
import platform
import shlex
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

Word = str | int | Path
Environment = Mapping[str, Word | None]

ROOT = Path(__file__).resolve().parent.parent
PROGRAMS = ROOT / "tests/programs"
HOST_BUILD = Path(os.environ.get("LUGE_TEST_BUILD", ROOT / "build")).resolve()
BUILD = Path(os.environ.get("LUGE_TEST_CROSS_BUILD", HOST_BUILD)).resolve()
LUGE = HOST_BUILD / "cli/luge"
STATIC_RUNTIME = BUILD / "runtime/libluge.a"
SHARED_RUNTIME = BUILD / "runtime/libluge.so"

EMULATOR = os.environ.get("LUGE_TEST_EMULATOR")
CPU = "arm64" if EMULATOR or platform.machine() == "aarch64" else "x86_64"
TARGET_FLAGS = ["--target=aarch64-linux-gnu"] if EMULATOR else []
CLANGS = [14, 16, 19, 22]
TIME_LIMIT = 120

# Set by conftest.py to a folder that all workers of one run share.
cache = Path()

Done = subprocess.CompletedProcess[str]


def is_foreign(program: Word) -> bool:
    """Whether `program` is an arm64 file that needs the emulator."""
    if not EMULATOR or not os.path.isfile(program):
        return False
    with open(program, "rb") as file:
        header = file.read(20)
    return header[:4] == b"\x7fELF" and header[18:] == b"\xb7\0"


def command_line(*words: Word) -> list[str]:
    """The words that run a command on this machine: behind the emulator if it needs one."""
    return [str(word) for word in ([EMULATOR] if is_foreign(words[0]) else []) + list(words)]


def luge_line(*words: Word) -> list[str]:
    handles_runtime = words and words[0] in ("cc", "c++", "record", "snap", "doctor")
    return command_line(BUILD / "cli/luge" if handles_runtime else LUGE, *words)


def with_names_looked_up(options: Sequence[Word], program: Word) -> list[Word]:
    """The arm64 command has no libdw, so the native one turns each --capture into places."""
    chosen = [at + step for at, word in enumerate(options) if word == "--capture"
              for step in (0, 1)]
    places = luge("list", *(options[at] for at in chosen), program).stdout
    return [*(word for at, word in enumerate(options) if at not in chosen),
            *(f"--{capture}" for capture in shlex.split(places))]


def record_line(*words: Word, options: Sequence[Word] = ()) -> list[str]:
    if EMULATOR and "--capture" in options:
        options = with_names_looked_up(options, words[0])
    return luge_line("record", *options, "--", *command_line(*words))


@contextlib.contextmanager
def start(*words: Word, env: Environment = {}, **popen: Any) -> Iterator["subprocess.Popen[str]"]:
    """Runs a command, with pipes, while the block does. Then ends what is left of its process
    group, which is a new one. `env` adds to the environment; None takes a variable away."""
    merged = {name: str(value) for name, value in {**os.environ, **env}.items()
              if value is not None}
    pipe = subprocess.PIPE
    settings: dict[str, Any] = {"stdin": pipe, "stdout": pipe, "stderr": pipe, "encoding": "utf-8",
                                "errors": "surrogateescape", **popen}
    with subprocess.Popen(command_line(*words), env=merged, start_new_session=True,
                          **settings) as child:
        try:
            yield child
        finally:
            # The kernel gives no process this number while the group has a member.
            with contextlib.suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)


def finish(child: "subprocess.Popen[str]", status: int | None = 0, input: str | None = None,
           timeout: float = TIME_LIMIT) -> Done:
    """Waits for a command from start(). Death by signal N is the status -N."""
    out, err = child.communicate(input, timeout)
    assert isinstance(child.args, list)
    assert status in (None, child.returncode), (
        f"{shlex.join(child.args)}\nended with {child.returncode}, not {status}\n"
        f"{(out or '')[-1500:]}{(err or '')[-4000:]}")
    return subprocess.CompletedProcess(child.args, child.returncode, out, err)


def run(*words: Word, status: int | None = 0, input: str | None = None,
        timeout: float = TIME_LIMIT, **settings: Any) -> Done:
    """Runs a command to its end. Takes `env` and whatever subprocess.Popen does."""
    with start(*words, **settings) as child:
        return finish(child, status, input, timeout)


def luge(*words: Word, **settings: Any) -> Done:
    return run(*luge_line(*words), **settings)


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + TIME_LIMIT
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)


def cached(name: str, key: object, make: Callable[[Path], object]) -> Path:
    """The file `name` as `make` writes it, made once in a run for each key. Do not change it."""
    folder = cache / hashlib.sha256(repr((name, key)).encode()).hexdigest()[:16]
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / ".lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / ".made").exists():
            make(folder / name)
            (folder / ".made").touch()
    return folder / name


def build(source: str | Path, *flags: Word, clang: int = 22, name: str | None = None,
          runtime: bool = True) -> Path:
    """Compiles `source`, an absolute path or one in tests/programs, with `luge cc -O2` or
    `luge c++ -O2`. `flags` come last, so may name libraries and more sources by absolute path.
    With runtime=False clang itself gives it sleds and links no runtime at all."""
    path = PROGRAMS / source
    is_cpp = path.suffix in (".cpp", ".cc")
    compiler = f"clang{'++' if is_cpp else ''}-{clang}"
    no_link = "-fnoxray-link-deps" if clang <= 16 else "-fno-xray-link-deps"
    driver = luge_line("c++" if is_cpp else "cc") if runtime else [
        compiler, "-fxray-instrument", "-fxray-instruction-threshold=1", no_link]
    words = [*driver, *TARGET_FLAGS, "-O2", "-pthread", "-D_GNU_SOURCE", f"-I{PROGRAMS}",
             f"-I{ROOT / 'include'}", path, *flags]
    return cached(name or path.stem, (words, compiler, path.read_bytes()), lambda output: run(
        *words, "-o", output, env={"LUGE_CC": compiler, "LUGE_CXX": compiler}, timeout=600))


def build_library(source: str | Path, *flags: Word, **settings: Any) -> Path:
    settings.setdefault("name", f"lib{Path(source).stem}.so")
    return build(source, "-shared", "-fPIC", *flags, **settings)


def build_text(text: str, *flags: Word, suffix: str = ".c", **settings: Any) -> Path:
    """As build(), for source that a test has generated."""
    return build(cached("program" + suffix, text, lambda path: path.write_text(text)), *flags,
                 **settings)


class Trace:
    """A trace file as `luge report --json` sees it, and the output of the run that wrote it."""

    def __init__(self, path: str | Path = "luge.trace", done: Done | None = None) -> None:
        self.path = Path(path).resolve()
        self.stdout = done.stdout if done else ""
        self.stderr = done.stderr if done else ""

    @functools.cached_property
    def report(self) -> Any:
        return json.loads(luge("report", "--json", self.path).stdout)

    def rows(self, name: str) -> list[Any]:
        return [row for row in self.report["functions"] if row["name"] == name]

    def row(self, name: str) -> Any:
        rows = self.rows(name)
        assert len(rows) == 1, f"{len(rows)} rows for {name} among {sorted(self.counts())[:40]}"
        return rows[0]

    def calls(self, name: str) -> int:
        return sum(row["calls"] for row in self.rows(name))

    def unfinished(self, name: str) -> int:
        return sum(row["unfinished"] for row in self.rows(name))

    def counts(self) -> dict[str, int]:
        """Calls by function name."""
        counts: dict[str, int] = {}
        for row in self.report["functions"]:
            counts[row["name"]] = counts.get(row["name"], 0) + row["calls"]
        return counts


def record(*words: Word, options: Sequence[Word] = (), output: str | Path = "luge.trace",
           **settings: Any) -> Trace:
    """Runs a command under `luge record`. Takes what run() does."""
    return Trace(output, run(*record_line(*words, options=["-o", output, *options]), **settings))
