"""Traces and small readers that the tests of `luge export` and `luge view` share."""
import collections
import contextlib
import http.client
import json
import os
import re
import urllib.parse
from pathlib import Path

from harness import Trace, build, cached, luge, luge_line, record, run, start

PAUSE = "[luge pause]"

# Each name as a program gives it, and as a viewer shows it.
HOSTILE = {
    b"</script><script>alert(1)</script><!--": "</script><script>alert(1)</script><!--",
    b"<img src=x onerror=alert(2)>]]>&amp;": "<img src=x onerror=alert(2)>]]>&amp;",
    b"say \"it's\" [u8; 4] \\ %s%n 7": "say \"it's\" [u8; 4] \\ %s%n 7",
    b"two\nlines\x1b[31m": "two\\nlines\\x1b[31m",
    b"bad\xff\xc3 good\xc3\xa9": "bad\\xff\\xc3 good\u00e9",
}
HOSTILE_VALUE = "</script><img src=x onerror=alert(1)>"


def shared_trace(program, *arguments, options=()):
    """Recorded once in a run."""
    return Trace(cached("luge.trace", (program, arguments, options), lambda path: record(
        program, *arguments, options=options, output=path)))


def server(*options):
    return shared_trace(build("viewing/server.cpp", "-g"), 6, options=options)


def shape(name, count, *options):
    return shared_trace(build("viewing/shapes.c"), name, count, options=options)


def crowd(name, count, *options):
    return shared_trace(build("viewing/crowd.c", "-g"), name, count, options=options)


def flight():
    """A ring that has wrapped, with the history of some slow requests, and gaps between them."""
    return shared_trace(build("viewing/server.cpp", "-g"), 300, options=(
        "--ring=256K", "--when=http::handle>2ms", "--libc", "--capture=http::handle:request"))


def fibers(count=300):
    return shared_trace(build("reading/fibers.c"), count, 65536, "traced")


def report_of(trace, *flags):
    """The functions of `luge report` by name; none if the selection is empty."""
    done = luge("report", "--json", *flags, trace.path, status=None)
    return {row["name"]: row for row in json.loads(done.stdout)["functions"]}


def naps():
    return shared_trace(build("recording/waits.c"), "naps", 2_000_000)


def valued():
    return shared_trace(build("recording/values.c", "-g"), HOSTILE_VALUE, options=(
        "--capture=text:key", "--capture=integers:negative", "--capture=reals:wide"))


def hostile():
    """Has each of HOSTILE as a function, as a mark and as an argument of the command."""
    plain = build("viewing/hostile.c")
    names = [os.fsdecode(name) for name in HOSTILE]
    renames = [f"--redefine-sym=hostile{at}={name}" for at, name in enumerate(names)]
    program = cached("hostile", plain, lambda path: run("llvm-objcopy-22", *renames, plain, path))
    return shared_trace(program, *names)


def export(kind, trace, *flags, name=None):
    path = Path(name or f"export.{kind}").resolve()
    luge("export", "--format", kind, "-o", path, *flags, trace.path)
    return path


def column(trace, key):
    """One figure of `luge report` by function name, where it is not 0."""
    sums = collections.Counter()
    for row in trace.report["functions"]:
        sums[row["name"]] += row[key]
    return dict(+sums)


def read_folded(path):
    stacks = collections.Counter()
    for line in path.read_text().split("\n")[:-1]:
        stack, weight = line.rsplit(" ", 1)
        stacks[tuple(stack.split(";"))] += int(weight)
    return stacks


def by_innermost(stacks):
    sums = collections.Counter()
    for stack, weight in stacks.items():
        sums[stack[-1]] += weight
    return dict(sums)


def page_data(path):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', Path(path).read_text(),
                                re.DOTALL)[1])


class Server:
    """A running `luge view --serve`."""

    def __init__(self, process):
        self.process = process
        self.address = process.stdout.readline().strip()
        assert self.address, process.stderr.read()
        parts = urllib.parse.urlsplit(self.address)
        self.port, self.folder = parts.port, parts.path

    def request(self, path, method="GET", **headers):
        """Returns the response, with its body as `text`."""
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request(method, path, headers=headers)
            response = connection.getresponse()
            response.text = response.read().decode()
            return response

    def ask(self, name, **query):
        response = self.request(f"{self.folder}{name}?{urllib.parse.urlencode(query)}")
        assert response.status == 200, response.text
        return json.loads(response.text)


@contextlib.contextmanager
def serving(*words, **settings):
    with start(*luge_line("view", "--serve", *words), **settings) as process:
        yield Server(process)
