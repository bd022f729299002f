"""Runs each fuzzer briefly, from real traces and binaries and from the files in seeds/NAME/."""
import os
import shutil
import struct
from pathlib import Path

import pytest
from harness import PROGRAMS, ROOT, build_text, luge, record, run

HERE = Path(__file__).parent
NAMES = sorted(path.name.removesuffix("_fuzz.c") for path in HERE.glob("*_fuzz.c"))
SECONDS = os.environ.get("LUGE_TEST_FUZZ_SECONDS", "10")
PROGRAM = """
__attribute__((noinline)) int leaf(int x) { __asm__ volatile(""); return x + 1; }
__attribute__((noinline)) int tail(int x) { return leaf(x); }
int main(void) { return tail(1) + leaf(2) != 5; }
"""
WORDS = ["output='a b' only=a* skip=[b-d]? max_size=8MiB ring=64K when='f>1.5ms' budget=5% control",
         "_ZNSt6vectorIiSaIiEE9push_backERKi", "_RNvCs1234_3app5parse"]


def chunk(kind, body, ticks=0):
    head = struct.pack("<4sIIIQQ", b"Chnk", kind, 32 + len(body), 1, ticks, ticks)
    return head + body + bytes(-(32 + len(body)) % 64)


def small_segmented_trace():
    """All of version 2 in a few kilobytes, where mutations are likely to hit it."""
    def segment(holds, content, last_ticks=0):
        head = struct.pack("<QIIQQ", 1, 64 + len(content), holds, 0, last_ticks)
        return chunk(11, head + content.ljust(448, b"\0"))

    def block(sequence, live, *words):
        head = struct.pack("<III44xQII", 1, 1, 1, sequence, 8, live)
        return chunk(3, head + struct.pack(f"<{len(words)}I", *words), ticks=words[1])

    def slow_call(number, start, end, stream, flags):
        return struct.pack("<3Q8I", number, start, end, 1, 1, stream, 1, 1, 1, flags, 1)

    module = chunk(2, struct.pack("<4I32xQI4xQI4x", 1, 2, 0, 0, 16, 3, 32, 5) + b"/m\0f\0g\0")
    parts = [chunk(12, struct.pack("<III4x", 1, len(module), at) + module[at:at + 64])
             for at in (0, 64)]
    enter_f, enter_g, exit_f, unwind = 1 << 2 | 1, 2 << 2 | 1, 1 << 2 | 2, 3 << 8 | 12 << 2
    chunks = b"".join([
        chunk(7, struct.pack("<II24x", 1, 0)),
        chunk(9, struct.pack("<5QII", 1, 1, 1, 1, 1, 2, 0)),
        chunk(10, struct.pack("<II24x", 1, 56) + slow_call(1, 2001, 5000, 1, 0)
              + slow_call(2, 6001, 7000, 1, 2) + slow_call(3, 8001, 9000, 1, 1)
              + slow_call(4, 100, 900, 0, 4)),
        segment(1, chunk(1, struct.pack("<4I", 1, 0, 0, 0) + b"h\0when=f>1us\0m\0") + parts[0]
                + chunk(5, struct.pack("<3I", 1, 1, 2), ticks=2500)),
        parts[1],
        segment(3, block(1, 0, enter_f, 2000, 4096, enter_g, 2100, 4032), last_ticks=3000),
        segment(2, block(3, 1, exit_f, 5001, enter_f, 6000, 4096, unwind, 7000, 4096,
                         enter_f, 8000, 4096))])
    return struct.pack("<8sIIQII24xQQ16xQ32x", b"\x89LUGE\r\n\x1a", 2, 128, 1, 2, 1 | 16, 1 << 20,
                       128 + len(chunks), 5) + chunks


def test_the_made_seed_is_a_sound_trace():
    Path("luge.trace").write_bytes(small_segmented_trace())
    done = luge("slowest", "f")
    assert "4 of 4 calls" in done.stdout and "damaged" not in done.stderr


def write_seeds(corpus):
    program = build_text(PROGRAM)
    for index, options in enumerate([[], ["--ring", "64K"], ["--profile"],
                                     ["--ring", "64K", "--when", "leaf>1ns"],
                                     ["--resolution", "10us"]]):
        record(program, options=options, output=corpus / f"trace{index}")
    (corpus / "segmented").write_bytes(small_segmented_trace())
    shutil.copy(build_text(PROGRAM, "-shared", "-fPIC", "-nostdlib", "-fuse-ld=lld", runtime=False),
                corpus / "elf")
    for cpu, target in ("x86_64", "x86_64"), ("arm64", "aarch64"):
        run("clang-22", f"--target={target}-linux-gnu", "-shared", "-nostdlib", "-fuse-ld=lld",
            "-Wl,-Bsymbolic,-z,max-page-size=4096", f"-I{PROGRAMS}",
            PROGRAMS / "plain" / cpu / "shapes.S", "-o", corpus / f"shapes-{cpu}")
    for index, words in enumerate(WORDS):
        (corpus / f"words{index}").write_text(words)


@pytest.mark.parametrize("name", NAMES)
def test_fuzzer_finds_nothing(name):
    corpus = Path("corpus")
    corpus.mkdir()
    write_seeds(corpus)
    found = ROOT / "build/fuzz/found"
    found.mkdir(exist_ok=True)
    done = run(ROOT / f"build/fuzz/tests/fuzz/{name}_fuzz", corpus, *HERE.glob(f"seeds/{name}"),
               "-seed=1", f"-max_total_time={SECONDS}", "-max_len=65536", "-timeout=30",
               "-malloc_limit_mb=512", "-close_fd_mask=3", f"-artifact_prefix={found}/{name}-",
               timeout=int(SECONDS) + 120)
    assert "DONE" in done.stderr
