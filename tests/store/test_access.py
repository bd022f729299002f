"""URLs, passwords, TLS, the layout's version, and wrong usage."""
import base64
from pathlib import Path

import pytest

from engines import PASSWORD, USER
from fleet import RING, forward, listening, recorded
from harness import luge, run

NOWHERE = "clickhouse://127.0.0.1:1/luge"


def test_password_comes_from_the_environment_or_a_file(store):
    url = store.url.replace("//", f"//{USER}@")
    Path("password").write_bytes(b"\xef\xbb\xbf" + PASSWORD.encode() + b"\r\n")
    luge("push", "--to", url, recorded("profile", "work 1"), env={"LUGE_STORE_PASSWORD": PASSWORD})
    assert "request" in luge("report", "--store", url,
                             env={"LUGE_STORE_PASSWORD_FILE": "password"}).stdout
    for words in ["push", "--every", "1s", "run.luge", "--to"], ["report", "--store"]:
        refusal = luge(*words, url, env={"LUGE_STORE_PASSWORD": "hunter2"}, status=1).stderr
        assert "LUGE_STORE_PASSWORD" in refusal and "hunter2" not in refusal


@pytest.mark.parametrize("words", [
    ["push", "--to", "clickhouse://me:hunter2@127.0.0.1:1/luge"],
    ["push", "--to", "clickhouse://me:hunter2/@@127.0.0.1:1/luge"],
    ["push", "--to", "clickhouse://me:hunter2"],
    ["push", "--to", "http://me:hunter2@127.0.0.1:1/"],
    ["push", "--to", f"{NOWHERE}?password=hunter2"],
    ["push", "clickhouse://me:hunter2@127.0.0.1:1/luge"],
    ["push", "--to", NOWHERE, "--password=hunter2"],
    ["report", "--store", "clickhouse://me:hunter2@127.0.0.1:1"],
    ["report", "clickhouse://me:hunter2@127.0.0.1:1"]])
def test_password_on_the_command_line_is_refused_and_not_repeated(words):
    refusal = luge(*words, status=2).stderr
    assert refusal and "hunter2" not in refusal


def test_password_is_only_in_its_header_and_never_in_a_message():
    requests = []

    def respond(request):
        requests.append(request)
        return 403, b"hunter2 is wrong"

    with listening(respond) as port:
        done = luge("report", "--store", f"clickhouse://me@127.0.0.1:{port}", status=1,
                    env={"LUGE_STORE_PASSWORD": "hunter2"})
    [request] = requests
    assert "403" in done.stderr and "hunter2" not in done.stderr + request.path
    assert base64.b64decode(request.headers["Authorization"].split()[1]) == b"me:hunter2"


@pytest.mark.parametrize("proxy", ["http://me:hunter2@127.0.0.1:x", "htp://me:hunter2@127.0.0.1"])
def test_password_of_a_mistyped_proxy_is_not_repeated(proxy):
    said = luge("report", "--store", NOWHERE, status=1,
                env={"http_proxy": proxy, "no_proxy": None, "NO_PROXY": None}).stderr
    assert "proxy" in said and "hunter2" not in said


@pytest.mark.parametrize("name, is_trusted, works", [
    ("IP:127.0.0.1", True, True), ("IP:127.0.0.1", False, False),
    ("DNS:other.invalid", True, False)])
def test_tls_is_verified(store, name, is_trusted, works):
    requests = []

    def respond(request):
        requests.append(request)
        return forward(store.engine, request)

    run("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
        "-subj", "/CN=store", "-addext", f"subjectAltName={name}", "-keyout", "key", "-out", "cert")
    Path("both").write_text(Path("key").read_text() + Path("cert").read_text())
    with listening(respond, "both") as port:
        done = luge("push", "--to", f"clickhouse+https://127.0.0.1:{port}/{store.database}",
                    recorded("profile", "work 1"), status=0 if works else 1,
                    env={"SSL_CERT_FILE": "cert" if is_trusted else None})
    assert (store.calls("request") == 1 if works
            else "is not trusted" in done.stderr and not requests)


def test_url_as_it_may_be_typed(store):
    store.push(recorded("profile", "work 1"))
    for url in f" {store.url}/\n", store.url.replace("clickhouse", "ClickHouse"):
        assert "request" in luge("report", "--store", url).stdout


def test_newer_layout_is_refused(store):
    store.push(recorded("profile", "work 1"))
    store.ask("INSERT INTO layout VALUES (2)")
    for words in ["push", "run.luge", "--to"], ["report", "--store"]:
        assert "layout 2, and needs a newer luge" in luge(*words, store.url, status=1).stderr


def test_empty_store_says_what_to_do(store):
    assert "has no tables" in luge("report", "--store", store.url, status=1).stderr
    assert "has its tables" in store.push("--init")
    assert "holds no run yet" in luge("report", "--store", store.url, status=1).stderr


@pytest.mark.parametrize("table", ["windows", "slow_calls", "paths", "functions"])
def test_table_that_was_dropped_is_made_again(store, table):
    store.push("--init")
    store.ask(f"DROP TABLE {table}")
    store.push(recorded(RING, "slow 30"))
    assert store.ask(f"SELECT count() > 0 FROM {table}") == "1\n"


def test_server_that_is_not_clickhouse_is_named_as_such():
    with listening(lambda request: (200, b"<html>Welcome</html>")) as port:
        assert "is it ClickHouse's HTTP port" in luge(
            "report", "--store", f"clickhouse://127.0.0.1:{port}", status=1).stderr


def test_one_push_gives_up_on_a_store_that_stays_down():
    requests = []
    with listening(requests.append) as port:
        done = luge("push", "--to", f"clickhouse://127.0.0.1:{port}", recorded("profile", "work 1"),
                    status=1)
    assert len(requests) == 6 and "gave up" in done.stderr


def test_bad_file_does_not_keep_the_others_back(store):
    Path("notes").write_text("no trace" * 50)
    said = store.push("missing", "notes", recorded("profile", "work 2"), status=1)
    assert "cannot open missing" in said and "notes is not a luge trace" in said
    assert store.calls("request") == 2


@pytest.mark.parametrize("words, cause", [
    (["push", "x"], "name a store"),
    (["push", "--to", "127.0.0.1:1"], "needs a URL such as clickhouse://"),
    (["push", "--to", "clickhouse:///luge"], "no valid host"),
    (["push", "--to", "clickhouse://127.0.0.1:99999"], "from 1 to 65535"),
    (["push", "--to", NOWHERE + "`;DROP"], "only letters, digits"),
    (["push", "--to", NOWHERE + "x" * 600], "over 512 bytes"),
    (["push", "--to", NOWHERE, "--every", "60"], "such as 1min"),
    (["push", "--to", NOWHERE, "--label", "prod"], "NAME=VALUE"),
    (["push", "--to", NOWHERE, "--label", "env="], "needs a value"),
    (["push", "--to", NOWHERE, "--label", "env=" + "x" * 1025], "1 to 1024 bytes"),
    (["push", "--to", NOWHERE, "--label=a=1", "--label=a=2"], "given twice"),
    (["push", "--to", NOWHERE, *(f"--label=a{n}=1" for n in range(21))], "at most 20"),
    (["push", "--to", NOWHERE, "--init", "x"], "takes no file"),
    (["report", "--label", "a=b"], "needs --store"),
    (["report", "--store", NOWHERE, "x"], "not both"),
    (["report", "--store", NOWHERE, "--thread", "1"], "only sums"),
    (["report", "--store", NOWHERE, "--from", "1h", "--to", "2h"], "that long ago"),
    (["report", "--store", "pyroscope://127.0.0.1:1"], "reads ClickHouse"),
    (["diff", "--store", NOWHERE, "build=a"], "name two labels"),
    (["diff", "--store", NOWHERE, "a", "b"], "NAME=VALUE"),
    (["diff", "--store", NOWHERE, "--label=v=0", "v=1", "v=2"], "cannot also be"),
    (["slowest", "f", "--store", NOWHERE], "unknown option")])
def test_wrong_usage_names_its_cause(words, cause):
    assert cause in luge(*words, status=2).stderr
