"""`luge record` prefaults the pages ahead of a large trace, while threads are writing to it."""
import resource
import struct
from pathlib import Path

from harness import Trace, build_text, finish, record, record_line, start, wait_until

CALLS = 4_000_000
BUSY = f"""
#include <pthread.h>
#include <stdio.h>
__attribute__((noinline)) void leaf(void) {{ __asm__ volatile(""); }}
__attribute__((noinline)) void *work(void *unused) {{
    for (int i = 0; i < {CALLS // 2}; i++) leaf();
    return unused;
}}
int main(void) {{
    pthread_t other;
    pthread_create(&other, NULL, work, NULL);
    work(NULL);
    pthread_join(other, NULL);
    puts("done");
    fflush(stdout);
    return getchar() != EOF;
}}
"""
# Just above what the program writes, and within the range that would be prefaulted.
LIMIT = 80 << 20


def given_out():
    with open("luge.trace", "rb") as file:
        return struct.unpack_from("<Q", file.read(128), 64)[0]


def size():
    return Path("luge.trace").stat().st_size


def assert_whole(trace):
    assert trace.counts() == {"main": 1, "work": 2, "leaf": CALLS}
    assert trace.report["events"] == 2 * (CALLS + 3) and trace.report["lost"] == 0


def test_pages_are_prefaulted_and_no_event_is_harmed():
    with start(*record_line(build_text(BUSY))) as child:
        assert child.stdout.readline() == "done\n"
        wait_until(lambda: size() > given_out() + (4 << 20))
        done = finish(child)
    assert size() <= given_out() * 9 / 8
    assert_whole(Trace(done=done))
    assert len(done.stderr.splitlines()) == 1


def test_prefaulting_stays_within_max_size():
    assert_whole(record(build_text(BUSY), options=["--max-size", LIMIT]))
    assert size() <= LIMIT


def test_prefaulting_stays_within_the_file_size_limit():
    program = build_text(BUSY)
    assert_whole(record(program, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE,
                                                                       (LIMIT, LIMIT))))


def test_a_ring_is_not_prefaulted():
    record(build_text(BUSY), options=["--ring", "64M"])
    assert size() <= given_out()
