"""Counts of calls by a judge that is not luge, and Duktape built by gcc for it to judge.

    verdict = judge(duktape(), *DUKTAPE_WORDS)
    trace = record(duktape(), *DUKTAPE_WORDS)
    assert trace.stdout == verdict.stdout and counts_of(trace) == verdict.counts

The judge is callgrind, or under qemu the emulator's log of each block that it runs.
"""
import bisect
import re
import struct
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from harness import EMULATOR, PROGRAMS, Trace, Word, cached, run

GCC, GXX = (("aarch64-linux-gnu-" if EMULATOR else "") + name for name in ("gcc", "g++"))

DUKTAPE_FLAGS = ["-O2", "-D_GNU_SOURCE", "-I/usr/share/duktape", f"-I{PROGRAMS}"]
DUKTAPE_LINK = ["-no-pie", "-Wl,--wrap=gettimeofday", "-lm"]
DUKTAPE_WORDS = ["script", (PROGRAMS / "gcc/tour.js").read_text()]


@dataclass
class Verdict:
    stdout: str
    # Of the program's own functions that ran, by symbol. A tail call is a call, and a jump to a
    # function's cold part is none. Statics of one name add up.
    counts: dict[str, int]


def counts_of(trace: Trace) -> dict[str, int]:
    """The calls in the trace of a C program, keyed as a verdict's are."""
    counts: Counter[str] = Counter()
    for row in trace.report["functions"]:
        counts[row["name"] + (f".{row['clone']}" if "clone" in row else "")] += row["calls"]
    return dict(counts)


def functions(program: Path) -> dict[int, str]:
    rows = [line.split() for line in run("llvm-nm-22", "-U", program).stdout.splitlines()]
    return {int(address, 16): name for address, kind, name in rows
            if kind in "tTW" and not name.startswith("$")}


def callees_by_callgrind(program: Path, *words: Word) -> tuple[str, Counter[int]]:
    """Each `calls=COUNT ADDRESS` is in the file of the `cob` before it, or else of the `ob`."""
    done = run("valgrind", "--tool=callgrind", "--callgrind-out-file=callgrind.out",
               "--dump-instr=yes", "--dump-line=no", "--compress-pos=no", "--compress-strings=no",
               program, *words)
    callees: Counter[int] = Counter()
    files = {}
    for line in Path("callgrind.out").read_text().splitlines():
        key, _, value = line.partition("=")
        if key in ("ob", "cob"):
            files[key] = value
        elif key == "calls" and files.pop("cob", files["ob"]) == str(program.resolve()):
            count, address = value.split()[:2]
            callees[int(address, 16)] += int(count)
    return done.stdout, callees


def blocks_in(log: Path) -> Iterator[int]:
    """A line is `Trace CPU: HOST [BASE/ADDRESS/FLAGS/FLAGS] SYMBOL`."""
    with open(log, "rb") as lines:
        for line in lines:
            yield int(line.split(b"/", 2)[1], 16)
    log.unlink()


def ends_in_a_call(image: bytes, offset: int) -> bool:
    """Whether the first arm64 branch from there on is bl or blr."""
    while True:
        [word] = struct.unpack_from("<I", image, offset)
        if word >> 26 & 7 == 5 and word >> 24 != 0xd5:
            return word >> 26 == 0x25 or word >> 21 == 0x6b1
        offset += 4


def callees_by_qemu(program: Path, *words: Word) -> tuple[str, Counter[int]]:
    """A block at a function's start is a call, unless that function has just branched there."""
    done = run(program, *words, env={"QEMU_LOG": "exec,nochain", "QEMU_LOG_FILENAME": "qemu.log"})
    image = program.read_bytes()
    starts = sorted(functions(program))
    is_start = set(starts)
    first_segment = re.search(r"LOAD +0x0+ (\w+)", run("llvm-readelf-22", "-l", program).stdout)
    assert first_segment and int(first_segment[1], 16), "the judge needs a program built -no-pie"
    callees: Counter[int] = Counter()
    before = 0
    for block in blocks_in(Path("qemu.log")):
        if block in is_start:
            after = bisect.bisect_right(starts, block)
            is_inside = after < len(starts) and block <= before < starts[after]
            if not is_inside or ends_in_a_call(image, before - int(first_segment[1], 16)):
                callees[block] += 1
        before = block
    return done.stdout, callees


def judge(program: Path, *words: Word) -> Verdict:
    """Runs a program that has one thread and makes the same calls each time. Under qemu it must be
    built with -no-pie, and a million calls take about ten seconds."""
    stdout, callees = (callees_by_qemu if EMULATOR else callees_by_callgrind)(program, *words)
    counts: Counter[str] = Counter()
    for address, name in functions(program).items():
        if callees[address] and not re.search(r"\.cold(\.\d+)?$", name):
            counts[name] += callees[address]
    return Verdict(stdout, dict(counts))


def duktape_assembly() -> Path:
    """The engine is slow to compile, so each build of it starts here. -dp adds only comments."""
    return cached("duktape.s", GCC, lambda path: run(
        GCC, *DUKTAPE_FLAGS, "-dp", "-S", "/usr/share/duktape/duktape.c", "-o", path, timeout=600))


def duktape_inputs() -> list[Word]:
    """What a compiler needs to make the program. Its functions are named duk_*."""
    return [*DUKTAPE_FLAGS, "-Wno-attributes", duktape_assembly(),
            PROGRAMS / "safety/duktape_counts.c", *DUKTAPE_LINK]


def duktape() -> Path:
    """By gcc -O2, with no sleds and no runtime."""
    return cached("duktape", GCC, lambda path: run(GCC, *duktape_inputs(), "-o", path))
