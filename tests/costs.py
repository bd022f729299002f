"""For the tests of what tracing costs, and of the budget."""
import struct
from pathlib import Path

from harness import Trace, finish, record_line, start
from layout import set_header_field

# How the budget's board (runtime/features/budget/board.c) begins, and a field of it.
BOARD_HEAD = struct.pack("<4sI", b"Chnk", 8)
COARSE_SHARE_OFFSET = 36


def measured_coarse_share():
    data = Path("luge.trace").read_bytes()
    return struct.unpack_from("<I", data, data.index(BOARD_HEAD) + COARSE_SHARE_OFFSET)[0] / 1e6


def set_coarse_share(share):
    with open("luge.trace", "r+b") as file:
        file.seek(file.read().index(BOARD_HEAD) + COARSE_SHARE_OFFSET)
        file.write(struct.pack("<I", round(share * 1e6)))


def record_at_event_cost(picoseconds, *words, options=(), coarse_share=None):
    """Puts a known cost in place of the one measured on this machine, while the program waits."""
    with start(*record_line(*words, options=options)) as child:
        assert child.stdout.readline().startswith("waiting")
        set_header_field("event_cost_ps", picoseconds)
        if coarse_share:
            set_coarse_share(coarse_share)
        return Trace(done=finish(child))


def assert_expected_counts(trace):
    expected = [line.split() for line in trace.stdout.splitlines()]
    assert expected
    for _, name, entries, _ in expected:
        assert (trace.calls(name), trace.unfinished(name)) == (int(entries), 0)
