"""Traces whose full blocks are packed: their size, damage to them, and windows of them."""
import json
import os
import re
import resource
import struct
from pathlib import Path

import pytest
from harness import Trace, build, luge, record
from layout import NOTE_CHUNK, PACKED_CHUNK, chunks

EVENTS = 800_000
# In a packed chunk's body.
EVENT_COUNT_AT, HEAD_END = 76, 104


def record_requests(*options):
    return record(build("recording/ticks.c"), "stalls", options=options)


def record_and_damage(place):
    """Changes a bit in the body of a packed chunk, and returns that body as it was."""
    path = record_requests().path
    body = [chunk.body for chunk in chunks() if chunk.type == PACKED_CHUNK][5]
    data = bytearray(path.read_bytes())
    data[data.index(body) + place % len(body)] ^= 0x10
    path.write_bytes(data)
    return body


@pytest.mark.parametrize("options, most_bytes", [([], 4), (["--resolution", "10ms"], 1)],
                         ids=["exact", "coarse"])
def test_an_event_takes_a_fraction_of_its_ten_bytes(options, most_bytes):
    trace = record_requests(*options)
    assert trace.report["events"] == EVENTS
    assert trace.path.stat().st_size < most_bytes * EVENTS


@pytest.mark.parametrize("place", [EVENT_COUNT_AT, -1], ids=["head", "body"])
def test_a_damaged_block_is_named_and_costs_only_its_own_events(place):
    body = record_and_damage(place)
    report = Trace().report
    assert report["events"] == EVENTS - struct.unpack_from("<I", body, EVENT_COUNT_AT)[0]
    assert any("damaged" in warning for warning in report["warnings"])


def test_a_damaged_outline_costs_nothing():
    record_and_damage(HEAD_END)
    assert Trace().report["events"] == EVENTS and Trace().unfinished("request") == 0


def test_a_reader_that_cannot_unpack_is_told_so_and_ours_is_not():
    trace = record_requests()
    [note] = [chunk.body for chunk in chunks()
              if chunk.type == NOTE_CHUNK and b"only a newer luge" in chunk.body]
    assert struct.unpack_from("<I", note, 4) == (PACKED_CHUNK,)
    assert trace.report["warnings"] == []


def test_a_window_inside_a_stall_has_the_calls_that_were_open():
    record_requests()
    stall = json.loads(luge("slowest", "--json", "tiny").stdout)["calls"][0]
    begin = stall["start_ns"] + 1000
    report = json.loads(luge("report", "--json", "--from", f"{begin}ns",
                             "--to", f"{begin + 50_000_000}ns").stdout)
    times = {row["name"]: (row["self_ns"], row["total_ns"]) for row in report["functions"]}
    assert times == {"request": (0, 50_000_000), "tiny": (50_000_000, 50_000_000)}


def test_more_traces_are_merged_than_files_may_be_open():
    path = record(build("recording/ticks.c"), "allocates", options=["--only", "allocate"]).path
    data = path.read_bytes()
    os.remove(path)
    for number in range(1100):
        Path(f"{number}.luge").write_bytes(data)
    done = luge("report", *Path().glob("*.luge"),
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024)))
    assert re.search(r"1,100,000 .* allocate", done.stdout)
