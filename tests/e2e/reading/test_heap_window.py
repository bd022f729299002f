"""Which blocks count as never freed, when only a part of the run is selected or left."""
import json

import pytest
from harness import build, luge, record


def late_frees(*words, options=()):
    return record(build("reading/late_frees.c"), *words, options=["--alloc", *options])


def call_of(name):
    [call] = json.loads(luge("slowest", "--json", name).stdout)["calls"]
    return call


@pytest.mark.parametrize("more", [[], ["--function", "make"], ["--min-duration", "1ns"],
                                  ["--from", "1ns"], ["--thread", "MAIN"]])
def test_a_block_that_is_freed_after_the_window_is_no_leak(more):
    late_frees()
    end = call_of("between")
    more = [end["tid"] if word == "MAIN" else word for word in more]
    report = json.loads(luge("report", "--alloc", "--json", "--to", f"{end['start_ns']}ns",
                             *more).stdout)
    assert report["heap"] == {"count": 3, "bytes": 1230, "peak_bytes": 1230, "at_peak_bytes": 1230,
                              "live_count": 1, "live_bytes": 30}


def test_live_blocks_are_in_doubt_only_where_history_is_missing():
    late_frees(100000)
    assert "may have been freed" not in luge("report", "--alloc").stderr
    late_frees(100000, options=["--ring", "64K"])
    assert "may have been freed" in luge("report", "--alloc").stderr


@pytest.mark.parametrize("command", [["report"], ["export", "--format", "folded"]])
def test_a_selection_without_allocations_says_so(command):
    late_frees()
    assert "no allocation was recorded in the selected part" in luge(
        *command, "--alloc", "--function", "between").stderr
