"""A trace of two processes that both have the pid 1."""
import pytest

from harness import build, record, run


def two_with_one_pid(*words, options=()):
    if run("unshare", "--user", "--pid", "--fork", "true", status=None).returncode:
        pytest.skip("cannot make namespaces here")
    trace = record(build("viewing/namespaces.c"), *words, options=options)
    assert [thread["pid"] for thread in trace.report["threads"]].count(1) >= 2
    return trace
