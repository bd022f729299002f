"""Runs each fuzzer briefly, from real traces and binaries and from the files in seeds/NAME/."""
import os
import shutil
from pathlib import Path

import pytest
from harness import ROOT, build_text, record, run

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


def write_seeds(corpus):
    program = build_text(PROGRAM)
    for index, options in enumerate([[], ["--ring", "64K"], ["--profile"]]):
        record(program, options=options, output=corpus / f"trace{index}")
    shutil.copy(build_text(PROGRAM, "-shared", "-fPIC", "-nostdlib", "-fuse-ld=lld", runtime=False),
                corpus / "elf")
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
