"""For the tests of what tracing costs, and of the budget."""
from harness import Trace, finish, record_line, start
from layout import set_header_field


def record_at_event_cost(picoseconds, *words, options=()):
    """Puts a known cost in place of the one measured on this machine, while the program waits."""
    with start(*record_line(*words, options=options)) as child:
        assert child.stdout.readline().startswith("waiting")
        set_header_field("event_cost_ps", picoseconds)
        return Trace(done=finish(child))


def assert_expected_counts(trace):
    expected = [line.split() for line in trace.stdout.splitlines()]
    assert expected
    for _, name, entries, _ in expected:
        assert (trace.calls(name), trace.unfinished(name)) == (int(entries), 0)
