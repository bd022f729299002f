"""`capture`: chosen arguments and results, by number in the runtime and by name in the command."""
import json
import re
import shutil

import pytest
from harness import (CLANGS, CPU, EMULATOR, Trace, build, build_text, finish, luge, record, run,
                     start)
from slow import node_named, slowest

GONE = "<optimised out>"
needs_libdw = pytest.mark.native("the arm64 command has no libdw")


@pytest.fixture
def program():
    return build("recording/values.c", "-g")


def capturing(*captures):
    return [word for capture in captures for word in ("--capture", capture)]


def values(name):
    """Of each call, in order."""
    calls = sorted(slowest(name, "-n", "0"), key=lambda call: call["start_ns"])
    return [call["values"] for call in calls]


EXPECTED = {
    "integers": {"tiny": -5, "negative": -100, "big": 4_000_000_000, "huge": -2**40, "flag": True,
                 "most": 2**64 - 1, "return": -77, "arg2": -100},
    "reals": {"count": 3, "wide": 0.1, "narrow": 1.1, "return": 2.2},
    "paint": {"first": "GREEN", "second": "BLUE", "odd": 9, "return": "BLUE"},
    "text": {"key": "user:42", "key[0]": ord("u"), "return": "found"},
    "handle": {"req->id": 7, "req->url": "/index", "req.verb": "GET", "req->is_secure": 1,
               "req->level": -3, "req->colour": "GREEN", "req->weight": 2.5, "*count": 1,
               "req->headers[1].next->name": "last"},
    "many": {"g": 7, "h": 8, "ninth": 9, "tenth": -10},
    "address_taken": {"before": 1, "taken": 12},
    "lands": {"depth": 2, "return": 42},
}


@pytest.mark.parametrize("clang", [CLANGS[0], CLANGS[-1]])
@pytest.mark.parametrize("flags", ["-O0", "-O2", "-Os -gdwarf-4"])
def test_values_by_name_and_path(flags, clang):
    program = build("recording/values.c", "-g", *flags.split(), clang=clang)
    trace = record(program, options=capturing(
        *(f"{name}:{','.join(wanted)}" for name, wanted in EXPECTED.items())))
    # There, clang's DWARF has no place for an optimised bool at the entry.
    lacking = {"flag": GONE} if CPU == "arm64" and flags != "-O0" else {}
    assert {name: values(name)[0] for name in EXPECTED} == {
        **EXPECTED, "integers": {**EXPECTED["integers"], **lacking}}
    assert trace.stdout.split()[0] == run(program).stdout.split()[0]


@pytest.mark.parametrize("optimising", ["-O0", "-O2"])
def test_records_that_are_passed_by_value_are_right_or_else_gone(optimising):
    wanted = {"mixed.real": 1.5, "mixed.whole": 2, "large.b": 4, "floats.y": 6.5, "floats.z": 7.5,
              "last": 8, "return.b": 6}
    record(build("recording/values.c", "-g", optimising),
           options=capturing(f"records:{','.join(wanted)}"))
    [found] = values("records")
    gone = {name for name in wanted if found[name] == GONE}
    assert all(found[name] == wanted[name] for name in wanted.keys() - gone)
    # arm64 need not keep the address of a large result.
    assert gone <= {"return.b"} if optimising == "-O0" else not gone & {"large.b", "last"}


@pytest.mark.parametrize("clang", CLANGS)
def test_the_optimiser_has_dropped_and_moved_parameters(clang):
    program = build("recording/values.c", "-g", clang=clang)
    flags = capturing("cloned:unused,*pointer,fixed,last,arg4", "result_unused:number,return")
    record(program, options=flags)
    assert values("cloned")[0] == {"unused": GONE, "*pointer": 11, "fixed": 7, "last": 13,
                                   "arg4": 13}
    assert values("result_unused") == [{"number": 14, "return": GONE}]
    assert "'unused' of cloned is optimised out" in luge("list", *flags, program).stderr


def test_nothing_is_gone_without_optimisation():
    record(build("recording/values.c", "-g", "-O0"), options=capturing("cloned:unused,return"))
    assert values("cloned")[0] == {"unused": 1, "return": 13}


def check_cxx(program):
    record(program, options=capturing(
        "store::Table::find:key,part,kind,limit,this->hits,this->name/s8,return",
        "store::put:key,ratio,size"))
    assert values("store::Table::find") == [{
        "key": "user:42", "part": "two", "kind": "put", "limit": 9, "this->hits": 3,
        "this->name": "a name t...", "return": True}]
    assert values("store::put") == [{"key": "copy", "size": 2}, {"ratio": 0.5, "size": 3}]


@pytest.mark.parametrize("optimising", ["-O0", "-O2"])
def test_cxx(optimising):
    check_cxx(build("recording/values.cpp", "-g", "-std=c++17", optimising))


def test_values_by_number_need_no_debug_information():
    done = run(build("recording/values.c"), env={"LUGE_OPTIONS": (
        "output=luge.trace capture=integers:arg2/i32,arg4,arg6/x,return "
        "capture=text:arg1/s,return/s "
        "capture='reals: arg1/i32, arg2/f, arg3/f32, return/f32' capture=many:arg9,arg10/i32 "
        "capture=han*:arg1/x capture=text:second@reg1+1*/u8")})
    assert values("integers") == [{"arg2": -100, "arg4": -2**40, "arg6": "0x" + 16 * "f",
                                   "return": -77}]
    assert values("text") == [{"arg1": "user:42", "second": ord("s"), "return": "found"}]
    assert values("reals") == [{"arg1": 3, "arg2": 0.1, "arg3": 1.1, "return": 2.2}]
    assert values("many") == [{"arg9": 9, "arg10": -10}]
    assert values("handle") == [{"arg1": done.stdout.split()[1]}]


def test_the_printed_form_works_in_the_variable(program):
    flags = capturing("handle:req->url,req->colour", "cloned:last")
    printed = luge("list", *flags, program).stdout
    assert EMULATOR or f"with this build: {printed}" in record(program, options=flags).stderr
    run(program, env={"LUGE_OPTIONS": f"output=luge.trace {printed}"})
    assert values("handle") == [{"req->url": "/index", "req->colour": "GREEN"}]

    other = build("recording/values.c", "-g", "-O0")
    done = run(other, env={"LUGE_OPTIONS": f"output=luge.trace {printed}"})
    assert "for another build" in done.stderr and values("handle") == [{}]


def test_a_bad_pointer_does_no_harm(program):
    record(program, "bad", options=capturing("bad:bytes,req->url"))
    found = [[re.sub("at 0x[0-9a-f]{5,}", "there", value) if value else value
              for value in call.values()] for call in values("bad")]
    assert found == [[None, "<unreadable at 0x8>"],
                     ["<unreadable at 0x8>", "<unreadable at 0x0>"],
                     ["<unreadable there>", "<unreadable there>"],
                     ["xxx...", "<unreadable there>"],
                     [128 * "x" + "...", "<unreadable there>"],
                     ["xx", "<unreadable at 0x8>"]]


@pytest.mark.parametrize("text, kept", [("", ""), ("abcd", "abcd"), ("abcde", "abcd...")])
def test_a_string_is_cut_only_past_its_greatest_length(program, text, kept):
    record(program, text, options=capturing("text:key/s4"))
    assert values("text") == [{"key": kept}]


def test_recursion_a_tail_call_and_further_arguments(program):
    record(program, options=capturing("recurse:depth,return", "variadic:first,arg2"))
    assert values("recurse") == [{"depth": n, "return": 10 * n + 10} for n in (2, 1, 0)]
    assert values("variadic") == [{"first": 1, "arg2": 15}]
    record(program, "tail", options=capturing("by_tail_call:number,return"))
    assert values("by_tail_call") == [{"number": 1, "return": "<tail call>"}]


@pytest.mark.parametrize("mode", [["--ring", "1M"], ["--when", "text>1ns"], ["--resolution", "1ms"],
                                  ["--budget", "1%"], ["--only", "main"], ["--libc", "--alloc"]],
                         ids=str)
def test_in_every_mode(program, mode):
    record(program, options=mode + capturing("text:key", "text:return"))
    assert values("text") == [{"key": "user:42", "return": "found"}]


def test_only_the_named_functions_have_values_and_a_dropped_call_takes_its_own_along(program):
    record(program, options=capturing("text:key"))
    assert luge("dump").stdout.count("* value") == 1
    [main] = slowest("main")
    assert node_named(main, "text")["values"] == {"key": "user:42"} and main["values"] == {}
    longer = f"{node_named(main, 'text')['duration_ns'] + 1}ns"
    assert "* value" not in luge("dump", "--min-duration", longer).stdout


def test_reading_memory_is_a_pause_and_reading_a_register_is_not(program):
    record(program, options=capturing("text:key", "integers:tiny"))
    assert slowest("text")[0]["paused_ns"] > 0 == slowest("integers")[0]["paused_ns"]


HOSTILE = '</script><img src=x onerror=alert(1)>"\\\x1b[2J\n\udcff'


def test_values_stay_data(program):
    record(program, HOSTILE, options=capturing("text:key"))
    as_json = HOSTILE.replace("\udcff", "\ufffd")
    assert values("text") == [{"key": as_json}]
    events = json.loads(luge("export", "-f", "chrome").stdout)["traceEvents"]
    assert {"key": as_json} in [event.get("args") for event in events]
    for command in ["dump"], ["slowest", "text"]:
        assert 'key = "</script>' in luge(*command).stdout and "\x1b" not in luge(*command).stdout
    luge("view", "-o", "page.html")
    assert "onerror" in open("page.html").read() and "<img" not in open("page.html").read()


@pytest.mark.parametrize("capture, message", [
    ("text:kye", "its parameters are key"),
    ("handle:req->uri", "no field 'uri' among id, url, verb"),
    ("handle:*req", "name one of its fields: id, url"),
    ("handle:req->headers", "name an element"),
    ("handle:req->id->x", "has no fields"),
    ("handle:req->id/s", "/s needs a pointer"),
    ("handle:req+1", "can come only .FIELD"),
    ("handle:return", "it is void"),
    ("handle:req->headers[0]" + 7 * ".next" + ".name", "more than 7 pointers"),
    ("nothing:key", "no function with sleds that matches 'nothing'"),
    ("text", "a function and its values"),
    ("text:key/q", "/s, /x or /f"),
    ("text:key/s256", "/s1 to /s255"),
    ("text:" + 64 * "k", "at most 63 bytes"),
])
@needs_libdw
def test_a_mistake_is_named_before_the_program_runs(program, capture, message):
    done = luge("record", "--capture", capture, "--", program, status=None)
    assert done.returncode in (1, 2) and message in done.stderr and not done.stdout


@needs_libdw
def test_names_need_debug_information_and_the_command():
    plain = build("recording/values.c")
    assert "build it with -g" in luge("record", "--capture", "text:key", plain, status=1).stderr
    done = run(plain, env={"LUGE_OPTIONS": "output=luge.trace capture=text:key"})
    assert "luge list --capture" in done.stderr and Trace().calls("text") == 1


def test_a_profile_has_no_place_for_values(program):
    done = luge("record", "--profile", "--capture", "text:arg1", program, status=2)
    assert "does not go with capture" in done.stderr


def test_a_stripped_program_with_a_debug_file(program):
    shutil.copy(program, "stripped")
    run("llvm-objcopy-22", "--only-keep-debug", "stripped", "stripped.debug")
    run("llvm-objcopy-22", "--strip-all", "--add-gnu-debuglink=stripped.debug", "stripped")
    record("./stripped", options=capturing("text:key"))
    assert values("text") == [{"key": "user:42"}]


LOOKUP = "__attribute__((noinline)) int lookup(const char *key) { return *(volatile char *)key; }\n"


@pytest.mark.native("ldd is this machine's")
def test_a_function_of_a_library():
    library = build_text(LOOKUP, "-g", "-shared", "-fPIC", name="liblookup.so")
    host = build_text('int lookup(const char *); int main(void) { return !lookup("k"); }', library)
    record(host, options=capturing("lookup:key"))
    assert values("lookup") == [{"key": "k"}]
    record("env", host, options=[*capturing("lookup:key"), "--binary", library])
    assert values("lookup") == [{"key": "k"}]


@pytest.mark.native("under qemu the process's program is the emulator")
def test_a_running_process():
    server = build_text("#include <poll.h>\n#include <stdio.h>\n" + LOOKUP + """int main(void) {
        struct pollfd input = { 0, POLLIN };
        char key[] = "live";
        puts("ready"); fflush(stdout);
        while (!poll(&input, 1, 1)) if (!lookup(key)) return 1;
    }""", "-g")
    with start(server, env={"LUGE_OPTIONS": "control"}) as child:
        assert child.stdout.readline() == "ready\n"
        luge("record", "-p", child.pid, "--for", "200ms", "--libc", *capturing("lookup:key"))
        finish(child, input="\n")
    assert {"key": "live"} in values("lookup") and Trace().row("poll")["blocked_ns"]
