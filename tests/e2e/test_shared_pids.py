"""Processes that have one pid stay apart in the exports."""
import json
import re

import pytest
from harness import build, build_text, luge, record, run
from namespaces import two_with_one_pid
from viewing import export

pytestmark = pytest.mark.native("qemu has threads, so cannot make a user namespace, nor exec")


def chrome(trace):
    """The pid and tid of each function's calls, and the processes' names."""
    events = json.loads(export("chrome", trace).read_text())["traceEvents"]
    return ({event["name"]: (event["pid"], event["tid"]) for event in events if event["ph"] == "B"},
            {event["pid"]: event["args"]["name"] for event in events
             if event.get("name") == "process_name"})


@pytest.mark.parametrize("launch", ["fork", "exec", "unseen"])
@pytest.mark.parametrize("how", ["together", "in_turn", "killed"])
def test_chrome_has_a_process_for_each(how, launch):
    places, names = chrome(two_with_one_pid(how, launch))
    assert places["first"] == (1, 1)
    pid, tid = places["second"]
    assert pid == tid > 1 << 22
    assert (names[1], names[pid]) == ("namespaces", "namespaces [pid 1]")


def test_speedscope_names_them_apart():
    path = export("speedscope", two_with_one_pid("together"))
    names = [profile["name"] for profile in json.loads(path.read_text())["profiles"]]
    assert "namespaces (1)" in names and f"namespaces [tid 1] ({(1 << 22) + 1})" in names


def test_llvm_xray_sees_two_threads():
    path = export("xray", two_with_one_pid("together"))
    listing = run("llvm-xray-22", "convert", "-f=yaml", "-symbolize",
                  f"-instr_map={build('viewing/namespaces.c')}", path).stdout
    found = re.findall(r"function: (first|second), cpu: 0, thread: (\d+), process: (\d+)", listing)
    assert set(found) == {("first", "1", "1"), ("second", "4194305", "4194305")}


def test_the_command_says_that_it_renumbered():
    two_with_one_pid("together")
    assert "shared a pid" in luge("export", "--format", "chrome").stderr


def test_a_process_stays_one_across_exec():
    trace = record(build("viewing/namespaces.c"), "alone")
    [pid] = {thread["pid"] for thread in trace.report["threads"]}
    places, _ = chrome(trace)
    assert places["first"] == places["second"] == (pid, pid)
    assert luge("export", "--format", "chrome").stderr == ""


def test_a_child_of_vfork_stays_one_across_exec():
    trace = record(build_text("""
        #include <sys/wait.h>
        #include <unistd.h>
        __attribute__((noinline)) void first(void) { __asm__ volatile(""); }
        __attribute__((noinline)) void second(void) { __asm__ volatile(""); }
        int main(int argc, char **argv)
        {
            if (argc > 1) {
                second();
            } else if (!vfork()) {
                first();
                _exit(execl(argv[0], argv[0], "again", NULL));
            }
            wait(NULL);
        }"""))
    places, names = chrome(trace)
    assert places["first"] == places["second"]
    assert set(names) == {thread["pid"] for thread in trace.report["threads"]} and len(names) == 2
