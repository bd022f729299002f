"""ClickHouse servers on loopback, for the tests and the benchmark. LUGE_TEST_CLICKHOUSE names
Debian's server, and NODE_PATH holds chdb."""
import contextlib
import http.client
import os
import socket
import subprocess
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

USER, PASSWORD = "pusher", "s3cret &'word"
START_LIMIT = 120

USERS = f"""<yandex>
<profiles><default/><reading><readonly>1</readonly></reading></profiles>
<quotas><default/></quotas>
<users>{"".join(
    f'''<{name}><password><![CDATA[{password}]]></password><profile>{profile}</profile>
    <networks><ip>127.0.0.1</ip></networks><quota>default</quota></{name}>'''
    for name, password, profile in [("default", "", "default"), (USER, PASSWORD, "default"),
                                    ("reader", "", "reading")])}</users>
</yandex>"""


def reserve_port(stack: contextlib.ExitStack) -> int:
    """A socket that is bound and does not listen keeps the port from others while its server is
    down, and refuses connections as that would."""
    holder = stack.enter_context(socket.socket())
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    return int(holder.getsockname()[1])


class Engine:
    def __init__(self, folder: Path, port: int, command: Sequence[str | Path]) -> None:
        self.folder, self.port, self.command = folder, port, command
        self.process: subprocess.Popen[bytes] | None = None
        folder.mkdir(parents=True, exist_ok=True)

    def url(self, database: str) -> str:
        return f"clickhouse://127.0.0.1:{self.port}/{database}"

    def ask(self, sql: str, database: str = "default") -> str:
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port)) as server:
            server.request("POST", f"/?database={database}", sql.encode())
            answer = server.getresponse()
            text = answer.read().decode(errors="surrogateescape")
        if answer.status != 200:
            raise RuntimeError(f"{sql}\n{text}")
        return text

    def start(self) -> None:
        log = self.folder / "log"
        with log.open("ab") as output:
            self.process = subprocess.Popen(self.command, cwd=self.folder, stdout=output,
                                            stderr=output, stdin=subprocess.DEVNULL)
        deadline = time.monotonic() + START_LIMIT
        while self.process.poll() is None and time.monotonic() < deadline:
            with contextlib.suppress(ConnectionError):
                self.ask("SELECT 1")
                return
            time.sleep(0.02)
        raise RuntimeError(f"{self.command[0]} did not start:\n{log.read_text()[-3000:]}")

    def kill(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()


@contextlib.contextmanager
def debian(folder: Path, count: int = 1) -> Iterator[list[Engine]]:
    """So many servers, which are the shards of the cluster `fleet`."""
    with contextlib.ExitStack() as stack:
        native_ports = [reserve_port(stack) for _ in range(count)]
        shards = "".join(f"<shard><replica><host>127.0.0.1</host><port>{port}</port></replica>"
                         "</shard>" for port in native_ports)
        engines = []
        for native_port in native_ports:
            engine = Engine(folder / str(native_port), reserve_port(stack),
                            [os.environ["LUGE_TEST_CLICKHOUSE"], "--config-file=config.xml"])
            (engine.folder / "users.xml").write_text(USERS)
            (engine.folder / "config.xml").write_text(f"""<yandex>
                <logger><level>fatal</level><console>1</console></logger>
                <listen_host>127.0.0.1</listen_host>
                <http_port>{engine.port}</http_port><tcp_port>{native_port}</tcp_port>
                <path>{engine.folder.resolve()}/data/</path>
                <mark_cache_size>268435456</mark_cache_size>
                <users_config>users.xml</users_config>
                <remote_servers><fleet>{shards}</fleet></remote_servers>
                </yandex>""")
            stack.callback(engine.kill)
            engine.start()
            engines.append(engine)
        yield engines


@contextlib.contextmanager
def current(folder: Path) -> Iterator[Engine]:
    with contextlib.ExitStack() as stack:
        port = reserve_port(stack)
        engine = Engine(folder, port,
                        ["node", Path(__file__).with_name("chdb_server.js"), str(port)])
        stack.callback(engine.kill)
        engine.start()
        yield engine
