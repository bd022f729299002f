"""Fields of a trace file that no command shows, found where docs/format.md says they are."""
import collections
import struct
from pathlib import Path

HEADER_FIELDS = {"version": (8, "<I"), "start_ticks": (32, "<Q"), "start_ns": (40, "<Q"),
                 "slow_calls": (88, "<Q"), "slow_skipped": (96, "<Q"), "event_cost_ps": (120, "<I"),
                 "resolution_ns": (124, "<I")}
HEADER_SIZE = 128
CHUNK_ALIGN = 64
EVENTS_CHUNK, NOTE_CHUNK, SEGMENT_CHUNK, PACKED_CHUNK = 3, 6, 11, 13
PAUSE_RECORD, TICK_RECORD = 3, 13

Chunk = collections.namedtuple("Chunk", "type begun_ns body process begun_ticks")


def header_field(name, path="luge.trace"):
    offset, form = HEADER_FIELDS[name]
    with open(path, "rb") as file:
        return struct.unpack_from(form, file.read(HEADER_SIZE), offset)[0]


def set_header_field(name, value, path="luge.trace"):
    """In place, so a process that is writing the trace sees it too."""
    offset, form = HEADER_FIELDS[name]
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(struct.pack(form, value))


def chunks_between(data, at, end):
    while at + 32 <= end:
        magic, kind, size, process, ticks, begun_ns = struct.unpack_from("<4sIIIQQ", data, at)
        if magic == b"Chnk" and kind == SEGMENT_CHUNK and at + CHUNK_ALIGN <= end:
            generation, used = struct.unpack_from("<QI", data, at + 32)
            if generation:
                yield from chunks_between(data, at + CHUNK_ALIGN, min(at + used, end))
        elif magic == b"Chnk" and 32 <= size <= end - at:
            yield Chunk(kind, begun_ns, data[at + 32:at + size], process, ticks)
        else:
            size = CHUNK_ALIGN
        at += size + -size % CHUNK_ALIGN


def chunks(path="luge.trace"):
    """Those that are whole, with a segment's in its place. `begun_ns` is on the monotonic clock."""
    data = Path(path).read_bytes()
    return chunks_between(data, HEADER_SIZE, len(data))


def opening_pause_ns(path="luge.trace"):
    """What the first thread waited for its buffer before its first event. 0 for a profile."""
    blocks = [chunk for chunk in chunks(path) if chunk.type == EVENTS_CHUNK]
    if not blocks:
        return 0
    # A block opens with two records of four words: the epoch, and the pause in ticks.
    head, ticks = struct.unpack_from("<I4xQ", blocks[0].body, 72 + 16)
    assert head == 4 << 8 | PAUSE_RECORD << 2
    return ticks * (blocks[-1].begun_ns - header_field("start_ns", path)) / (
        blocks[-1].begun_ticks - header_field("start_ticks", path))


def count_ticks(path="luge.trace"):
    """In the blocks that are not packed, which are all of a ring's."""
    count = 0
    for block in (chunk.body for chunk in chunks(path) if chunk.type == EVENTS_CHUNK):
        at = 72
        while at < len(block) and (head := struct.unpack_from("<I", block, at)[0]):
            count += head & 0xff == TICK_RECORD << 2
            at += 4 * (head >> 8, 3, 2, 2)[head & 3]
    return count
