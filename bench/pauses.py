"""Reads from a trace how long the runtime held its threads up. docs/format.md has the layout."""
import mmap
import struct
from pathlib import Path

CHUNK_MAGIC, CHUNK_ALIGN, EVENTS_CHUNK, PACKED_CHUNK = 0x6B6E6843, 64, 3, 13
# Where the records begin: a packed block's outline has its pauses.
RECORDS_AT = {EVENTS_CHUNK: 104, PACKED_CHUNK: 136}
OTHER_KIND, PAUSE_RECORD = 0, 3


def opening_pause(data: mmap.mmap, offset: int) -> int | None:
    """The ticks of the pause among the records that open a block."""
    while True:
        head, _, ticks = struct.unpack_from("<IIQ", data, offset)
        if head & 3 != OTHER_KIND or not head:
            return None
        if head >> 2 & 63 == PAUSE_RECORD:
            return int(ticks)
        offset += 4 * (head >> 8)


def refill_pauses_us(path: Path) -> list[float]:
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
        (offset,) = struct.unpack_from("<I", data, 12)
        first = last = struct.unpack_from("<QQ", data, 32)
        pauses: dict[tuple[int, int], int] = {}
        while offset + RECORDS_AT[EVENTS_CHUNK] <= len(data):
            magic, kind, size, _, ticks, ns = struct.unpack_from("<IIIIQQ", data, offset)
            if magic != CHUNK_MAGIC:
                offset += CHUNK_ALIGN
                continue
            last = max(last, (ticks, ns))
            stream, sequence = struct.unpack_from("<I52xQ", data, offset + 32)
            if kind in RECORDS_AT and sequence:
                if (pause := opening_pause(data, offset + RECORDS_AT[kind])) is not None:
                    pauses[stream, sequence] = pause
            offset += -(-size // CHUNK_ALIGN) * CHUNK_ALIGN
    tick_us = (last[1] - first[1]) / (last[0] - first[0]) / 1e3
    return sorted(ticks * tick_us for ticks in pauses.values())
