"""The features work without sleds as they do with them."""
import json

import pytest
from harness import luge, record

from .binaries import COMPILERS, plain


def store(compiler="gcc"):
    return plain("plain/store.c", "-g", compiler=compiler)


def slowest(trace):
    return json.loads(luge("slowest", "--json", "-n", 1, "lookup", trace.path).stdout)["calls"][0]


@pytest.mark.parametrize("options", [
    "--ring 1M", "--profile", "--resolution 100us", "--budget 50%", "--alloc", "--libc",
    "--control", "--when lookup>10ms"])
def test_mode(options):
    trace = record(store(), options=options.split())
    assert trace.calls("lookup") >= 8
    assert trace.row("lookup")["total_ns"] >= 30_000_000


@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_slow_call_has_its_values_and_its_cause(compiler):
    trace = record(store(compiler), options=[
        "--libc", "--capture", "lookup:request->key,weight,return"])
    call = slowest(trace)
    assert call["values"] == {"request->key": "slow", "weight": 14, "return": 22}
    assert trace.row("usleep")["blocked_ns"] > 20_000_000


def test_filters():
    assert record(store(), options=["--only", "hash"]).counts() == {"hash": 10}
    assert record(store(), options=["--skip", "hash"]).counts() == {"main": 1, "lookup": 10}
