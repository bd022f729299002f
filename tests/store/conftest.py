import itertools
import os

import pytest

pytest.register_assert_rewrite("fleet")

import engines  # noqa: E402
from fleet import Store, manual_sql  # noqa: E402
from harness import luge  # noqa: E402

names = (f"test{number}" for number in itertools.count())


@pytest.fixture(scope="session", autouse=True)
def no_proxy():
    os.environ["no_proxy"] = "*"


@pytest.fixture(scope="session")
def servers(tmp_path_factory):
    with engines.debian(tmp_path_factory.mktemp("debian"), 2) as both:
        yield both


@pytest.fixture(scope="session")
def chdb(tmp_path_factory):
    with engines.current(tmp_path_factory.mktemp("chdb")) as engine:
        yield engine


@pytest.fixture
def store(servers):
    """An empty store on Debian's server."""
    return Store(servers[0], next(names))


@pytest.fixture
def sharded(servers):
    """Set up by the manual, under other names."""
    name = next(names)
    for server in servers:
        luge("push", "--init", "--to", server.url(f"{name}_shard"))
    for statement in manual_sql("Shards"):
        servers[0].ask(statement.replace("luge", name))
    return Store(servers[0], name)


@pytest.fixture(params=["store", "sharded", "chdb"])
def any_store(request):
    made = request.getfixturevalue(request.param)
    return Store(made, next(names)) if request.param == "chdb" else made


@pytest.fixture
def own_store(tmp_path):
    """On a server that the test may kill."""
    with engines.debian(tmp_path / "server") as [engine]:
        yield Store(engine, "luge")
