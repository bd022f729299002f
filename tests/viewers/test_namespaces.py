"""Processes that have one pid, in Perfetto's trace processor."""
import pytest
from test_readers import TIMELINES, query

from namespaces import two_with_one_pid
from viewing import export


@pytest.mark.parametrize("kind", TIMELINES)
def test_overlapping_calls_stay_in_their_own_processes(kind):
    [calls] = query(export(kind, two_with_one_pid("together", "exec")), """
        select slice.name, pid, process.name from slice
        join thread_track on track_id = thread_track.id join thread using (utid)
        join process using (upid) where slice.name in ('first', 'second') order by 1""")
    assert calls == [["first", 1, "namespaces"], ["second", 4194305, "namespaces [pid 1]"]]


def test_each_has_its_own_heap():
    [heaps] = query(export("perfetto", two_with_one_pid("together", options=["--alloc"])), """
        select pid, max(value) from counter
        join process_counter_track on track_id = process_counter_track.id
        join process using (upid) where pid in (1, 4194305) group by pid order by pid""")
    assert heaps == [[1, 1000], [4194305, 2000]]
