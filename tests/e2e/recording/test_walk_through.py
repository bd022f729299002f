"""The walk-through of docs/production.md, on examples/kv.c."""
import re
import socket
import subprocess

import pytest
from harness import ROOT, build, finish, luge, record_line, run, start
from slow import node_named, slowest

OPTIONS = ["--libc", "--capture", "handle:request->verb,request->key"]


def ask(port, *lines):
    with socket.create_connection(("127.0.0.1", port)) as client, client.makefile("rw") as stream:
        for line in lines:
            print(line, file=stream, flush=True)
            yield stream.readline()


def test_the_options_are_the_documented_ones():
    assert "--libc --capture 'handle:request->verb,request->key'" in (
        ROOT / "docs/production.md").read_text()


def test_one_command_gives_the_key_the_call_and_that_it_was_blocked():
    with start(*record_line(build(ROOT / "examples/kv.c", "-g"), options=OPTIONS),
               stdin=subprocess.DEVNULL) as server:
        port = int(server.stdout.readline())
        answers = ask(port, *(f"SET user:{n} x" for n in range(50)), "SET order:7 paid",
                      "GET order:7", "QUIT")
        assert list(answers)[-3:] == ["OK\n", "paid\n", ""]
        finish(server)

    calls = slowest("handle", "-n", "0")
    [order] = [call for call in calls
               if call["values"] == {"request->verb": "SET", "request->key": "order:7"}]
    sync = node_named(order, "fdatasync")
    assert len(calls) == 52 and sync["values"]["caller"] == "append_to_log"
    if run("stat", "-fc", "%T", ".").stdout.strip() == "tmpfs":
        pytest.skip("a sync does not wait here")
    assert sync["blocked_ns"] > 0

    # On a busy machine another request can be preempted for longer.
    text = luge("slowest", "handle", "-n", calls.index(order) + 1).stdout.split("\n#")[-1]
    assert re.search(r'request->key = "order:7"', text)
    assert re.search(r"fdatasync took .*fd = \d+, return = 0", text) and " blocked" in text
