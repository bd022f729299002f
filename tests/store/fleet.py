"""What the tests of the store share: a program to steer, and servers that stand in or between."""
import collections
import contextlib
import http.client
import http.server
import json
import re
import signal
import ssl
import threading
from dataclasses import dataclass
from pathlib import Path

from engines import Engine
from harness import ROOT, build, finish, luge, luge_line, start

RING = "ring=1M when='request>20ms'"


def worker(*flags, **settings):
    return build("store/worker.c", "-g", "-Wl,--build-id", *flags, **settings)


@contextlib.contextmanager
def running(options, output="run.luge", program=None):
    """Gives a function that has the program obey some lines. The block's end is the program's."""
    with start(program or worker(), env={"LUGE_OPTIONS": f"output={output} {options}"}) as child:
        def tell(*lines):
            for line in lines:
                child.stdin.write(line + "\n")
                child.stdin.flush()
                assert line == "hang 0" or child.stdout.readline() == "done\n"

        tell.child = child
        tell("work 0")
        yield tell
        if child.poll() is None:
            finish(child)


def recorded(options, *lines, output="run.luge", program=None):
    with running(options, output, program) as tell:
        tell(*lines)
    return output


@contextlib.contextmanager
def following(url, *words, **settings):
    """Runs `luge push --every` while the block does. Its remarks go to the file `remarks`."""
    with open("remarks", "a") as remarks, start(
            *luge_line("push", "--to", url, "--every", "20ms", *words), stderr=remarks,
            **settings) as child:
        yield child


def stop(follower, status=0):
    follower.send_signal(signal.SIGTERM)
    assert follower.wait(120) == status, remarks()


def remarks():
    return Path("remarks").read_text()


def report(*words, **settings):
    return json.loads(luge("report", "--json", "--tree", *words, **settings).stdout)


def calls_in(made):
    counts = collections.Counter()
    for row in made["functions"]:
        counts[row["name"]] += row["calls"]
    return counts


def comparable(made, *left_out):
    """A store has no threads. Equal times may stand in either order."""
    def tidy(value):
        if isinstance(value, list):
            return sorted(map(tidy, value), key=json.dumps)
        if isinstance(value, dict):
            return {name: tidy(part) for name, part in value.items() if name not in left_out}
        return value

    return tidy({**made, "threads": []})


def manual_sql(heading):
    """The statements in that section of the manual."""
    section = (ROOT / "docs/fleet.md").read_text().split(f"# {heading}\n")[1].split("\n#")[0]
    return [statement.strip() for block in re.findall(r"```sql\n(.*?)```", section, re.DOTALL)
            for statement in block.split(";") if statement.strip()]


@dataclass
class Store:
    engine: Engine
    database: str

    @property
    def url(self):
        return self.engine.url(self.database)

    def push(self, *words, **settings):
        return luge("push", "--to", self.url, *words, **settings).stderr

    def report(self, *words, **settings):
        return report("--store", self.url, *words, **settings)

    def calls(self, name, *words):
        """0 while the store has nothing."""
        done = luge("report", "--json", "--store", self.url, *words, status=None)
        return 0 if done.returncode else calls_in(json.loads(done.stdout))[name]

    def ask(self, sql):
        return self.engine.ask(sql, self.database)

    def rows(self, sql):
        return [json.loads(line) for line in self.ask(sql + " FORMAT JSONEachRow").splitlines()]


@dataclass
class Request:
    path: str
    headers: dict
    body: bytes


@contextlib.contextmanager
def listening(respond, certificate=None):
    """Gives the port of a server on loopback. `respond` takes a Request, and returns a status and
    a body, or None to hang up."""
    class Handler(http.server.BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            answer = respond(Request(self.path, dict(self.headers), body))
            self.close_connection = not answer
            if answer:
                self.send_response(answer[0])
                self.send_header("Content-Length", len(answer[1]))
                self.end_headers()
                self.wfile.write(answer[1])

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


def forward(engine, request):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", engine.port)) as server:
        server.request("POST", request.path, request.body, request.headers)
        answer = server.getresponse()
        return answer.status, answer.read()
