"""What can be checked of `luge export` and `luge view` without the readers of tests/viewers."""
import collections
import gzip
import json
import os
import pty
import resource
import shutil
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import pytest

from harness import build, finish, luge, luge_line, record, start, wait_until
from viewing import (HOSTILE, PAUSE, by_innermost, column, export, hostile, page_data, read_folded,
                     server, shape)

FORMATS = ["perfetto", "pprof", "chrome", "speedscope", "folded", "flamegraph", "xray"]
SVG = "{http://www.w3.org/2000/svg}"


def on_terminal(*words, **settings):
    leader, follower = pty.openpty()
    try:
        return luge(*words, stdout=follower, **settings)
    finally:
        os.close(leader)
        os.close(follower)


@pytest.mark.parametrize("options", [(), ("--profile",)])
def test_folded_stacks_weigh_self_time(options):
    trace = server(*options)
    stacks = read_folded(export("folded", trace))
    assert by_innermost(stacks) == column(trace, "self_ns")
    assert ("main", "http::serve(char const*, unsigned int, unsigned int)",
            "http::handle(unsigned int)", "store::fetch(unsigned int)") in stacks


def test_merged_traces_add_up():
    first, second = server(), shape("wide", 100)
    merged = read_folded(export("folded", first, second.path))
    # Each program has a main of its own, so the second has a tag.
    tagged = collections.Counter({("main [shapes]", *stack[1:]): weight for stack, weight in
                                  read_folded(export("folded", second)).items()})
    assert merged == read_folded(export("folded", first)) + tagged


def test_selectors_apply():
    stacks = read_folded(export("folded", shape("wide", 100), "--function", "branch"))
    assert set(stacks) == {("branch",), ("branch", "leaf")}


def test_folded_allocations_match_to_the_byte():
    stacks = read_folded(export("folded", shape("heap", 50, "--alloc"), "--alloc"))
    assert stacks["main", "step", "keep"] == 50 * 1000
    assert stacks["main", "step", "borrow"] == 50 * 300


def test_chrome_slices_nest_after_longjmp():
    events = json.loads(export("chrome", shape("jump", 10)).read_text())["traceEvents"]
    stack, unfinished = [], collections.Counter()
    for event in events:
        if event["ph"] == "B":
            stack.append(event["name"])
        elif event["ph"] == "E":
            unfinished[tuple(stack)] += "args" in event
            stack.pop()
    assert not stack
    assert +unfinished == {("main", "step", "jump"): 10}


def test_hostile_names_stay_data():
    trace, shown = hostile(), set(HOSTILE.values())
    assert set(by_innermost(read_folded(export("folded", trace)))) == {
        "main", *(name.replace(";", ",") for name in shown)}

    events = json.loads(export("chrome", trace).read_text())["traceEvents"]
    assert {event["name"] for event in events if event["ph"] == "B"} - {PAUSE} == {"main", *shown}
    assert [event["name"] for event in events if event["ph"] == "i"] == [
        name.decode(errors="replace") for name in HOSTILE]

    picture = ElementTree.parse(export("flamegraph", trace))
    assert shown < {title.text.rsplit(" (", 1)[0] for title in picture.iter(SVG + "title")}
    assert len(list(picture.iter(SVG + "script"))) == 1

    luge("view", trace.path)
    assert Path("luge.html").read_text().count("</script") == 2
    assert shown < {function["name"] for function in page_data("luge.html")["functions"]}


def test_pprof_is_gzipped():
    assert b"store::read_from_disk()" in gzip.decompress(export("pprof", server()).read_bytes())


@pytest.mark.parametrize("kind", FORMATS)
def test_deep_recursion_gives_bounded_output(kind):
    assert 0 < export(kind, shape("deep", 50000)).stat().st_size < 8_000_000


def test_page_says_that_it_cuts_deep_recursion():
    luge("view", shape("deep", 50000).path)
    data = page_data("luge.html")
    assert [thread["depth"] for thread in data["threads"]] == [500]
    assert any("outermost 500 levels" in note for note in data["notes"])


def test_page_thins_out_marks_and_says_so():
    luge("view", shape("marks", 100000).path)
    data = page_data("luge.html")
    assert len(data["marks"]) == 25000
    assert "the timeline shows one mark in 4, of 100,000" in data["notes"]


def test_page_merges_only_when_it_must():
    assert "merges" not in luge("view", shape("wide", 100).path).stderr
    assert page_data("luge.html")["merged_calls"] == 0
    assert "the timeline merges calls under" in luge("view", shape("wide", 400000).path).stderr
    assert page_data("luge.html")["merged_calls"] > 0
    assert Path("luge.html").stat().st_size < 20_000_000


def test_throttled_functions_are_marked():
    trace = record(build("recording/phases.c"), "until_throttled",
                   options=["--budget", "1%", "--profile"])
    throttled = set(column(trace, "throttled"))
    assert throttled == {"parse"}
    names = {name for stack in read_folded(export("folded", trace)) for name in stack}
    assert {name for name in names if " " in name} == {f"{name} [throttled]" for name in throttled}
    luge("view", trace.path)
    rows = page_data("luge.html")["functions"]
    assert {row["name"] for row in rows if row.get("throttled")} == throttled


@pytest.mark.parametrize("words, status, message", [
    ([], 2, "give --format"),
    (["--format", "perfeto"], 2, "did you mean 'perfetto'"),
    (["--format", "chrome", "--alloc"], 2, "--alloc is for"),
    (["--format", "xray", "other.trace"], 2, "merging traces is for"),
    (["--format", "folded", "--alloc"], 1, "luge record --alloc"),
    *((["--format", kind, "--from", "1000s"], 1, "no call to show") for kind in FORMATS),
])
def test_refusal_leaves_the_old_output(words, status, message):
    Path("out").write_text("old")
    assert message in luge("export", "-o", "out", *words, server().path, status=status).stderr
    assert os.listdir() == ["out"] and Path("out").read_text() == "old"


def test_profile_has_no_timeline():
    trace = server("--profile")
    assert "profile" in luge("export", "-f", "perfetto", "-o", "out", trace.path, status=1).stderr
    assert os.listdir() == []


@pytest.mark.parametrize("words", [["view"], *(["export", "-f", kind] for kind in FORMATS)])
def test_failed_write_leaves_no_file(words):
    done = luge(*words, "-o", "out", server().path, status=1,
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200)))
    assert "cannot write out" in done.stderr
    assert os.listdir() == []


def test_trace_is_not_overwritten():
    shutil.copy(server().path, "luge.trace")
    assert "the trace itself" in luge("view", "-o", "./luge.trace", status=2).stderr
    assert Path("luge.trace").read_bytes() == server().path.read_bytes()


@pytest.mark.parametrize("kind", ["perfetto", "pprof", "xray"])
def test_binary_formats_stay_off_a_terminal(kind):
    assert "binary format" in on_terminal("export", "-f", kind, server().path, status=2).stderr


def test_closed_pipe_ends_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    with start(*luge_line("export", "-f", "chrome", server().path), stdout=writer,
               restore_signals=False) as child:
        os.close(writer)
        assert finish(child).stderr == ""


@pytest.mark.parametrize("launch, flags, variable, opens", [
    (on_terminal, [], "DISPLAY", True),
    (on_terminal, [], "BROWSER", True),
    (on_terminal, [], "NEITHER", False),
    (on_terminal, ["--no-open"], "DISPLAY", False),
    (luge, [], "DISPLAY", False),
])
def test_browser_opens_only_for_someone_at_a_screen(launch, flags, variable, opens):
    opener = Path("xdg-open").resolve()
    opener.write_text('#!/bin/sh\necho "$1" >opened\n')
    opener.chmod(0o755)
    env = {"PATH": opener.parent, "DISPLAY": None, "WAYLAND_DISPLAY": None, "BROWSER": None,
           variable: opener}
    assert ("opening it" in launch("view", *flags, server().path, env=env).stderr) == opens
    if opens:
        wait_until(lambda: Path("opened").exists() and Path("opened").read_text())
        assert Path("opened").read_text() == f"{Path('luge.html').resolve()}\n"


def test_svg_holds_no_character_that_xml_forbids():
    trace = record(build("viewing/hostile.c"), "\ufffe\uffff")
    assert "\ufffd\ufffd" in ElementTree.parse(export("flamegraph", trace)).find(SVG + "text").text
