"""A trace of two processes that both have the pid 1."""
import pytest

from harness import build, record, run


def two_with_one_pid(how, launch="fork", options=()):
    """`launch` is "fork", "exec", or "unseen": by a launcher that leaves nothing in the trace."""
    if run("unshare", "--user", "--pid", "--fork", "true", status=None).returncode:
        pytest.skip("cannot make namespaces here")
    program = build("viewing/namespaces.c")
    launcher = program
    if launch == "unseen":
        launcher = build("viewing/namespaces.c", "-static", "-fno-xray-instrument", runtime=False)
    trace = record(launcher, how, *[program] * (launch != "fork"), options=options)
    assert [thread["pid"] for thread in trace.report["threads"]].count(1) >= 2
    return trace
