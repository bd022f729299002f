"""`libc`: the C library's calls that can block are calls, and behave as they do untraced."""
import errno
import json
import re
from pathlib import Path

import pytest
from harness import CPU, ROOT, Trace, build, build_text, luge, record, run
from slow import node_named, nodes_of, slowest

LIBC = ["--libc"]
MS = 1_000_000


@pytest.fixture
def calls():
    return build("recording/libc_calls.c")


def printed(trace, word):
    return int(re.search(rf"{word} (\d+)", trace.stdout)[1])


def libc_counts(trace):
    return {row["name"]: row["calls"] for row in trace.report["functions"]
            if row["module"] == "libc"}


FILES = {"open": 1, "fopen": 1, "write": 1, "fdatasync": 1, "fsync": 1, "pread": 1, "fwrite": 1,
         "fflush": 1, "fclose": 1, "close": 1, "read": 1, "poll": 1, "mmap": 1, "munmap": 1,
         "getnameinfo": 1}


@pytest.mark.parametrize("flags", [[], ["-fno-plt"], ["-Wl,-z,now"], ["-fno-pie", "-no-pie"],
                                   ["-D_FORTIFY_SOURCE=2", "-D_FILE_OFFSET_BITS=64"]], ids=str)
def test_calls_appear_under_their_own_names(flags):
    trace = record(build("recording/libc_calls.c", *flags), "files", options=LIBC)
    assert libc_counts(trace) == FILES


@pytest.mark.parametrize("mode", [["--profile"], ["--ring", "1M"], ["--resolution", "1ms"],
                                  ["--alloc"], ["--budget", "5%"], ["--only", "main"]], ids=str)
def test_in_every_mode(calls, mode):
    trace = record(calls, "files", options=LIBC + mode)
    assert libc_counts(trace) == FILES
    assert trace.row("poll")["blocked_ns"] >= 0.9 * MS


def test_preloaded():
    assert libc_counts(record(build("recording/libc_calls.c", runtime=False), "files",
                              options=LIBC)) == FILES


def test_only_if_asked_for(calls):
    assert not libc_counts(record(calls, "files"))
    assert "write" not in libc_counts(record(calls, "files", options=[*LIBC, "--skip", "wri*"]))


def test_descriptor_result_errno_and_caller(calls):
    trace = record(calls, "files", options=LIBC)
    [call] = slowest("files")
    values = {node["name"]: node["values"] for node in call["children"]}
    fd = printed(trace, "fd")
    assert values["open"] == {"caller": "files", "return": fd}
    assert values["write"] == {"caller": "files", "fd": fd, "return": 5}
    assert values["read"] == {"caller": "files", "fd": fd, "return": -1, "errno": 9}
    assert values["fflush"]["fd"] == printed(trace, "stream")
    assert values["mmap"]["return"].startswith("0x") and "fd" not in values["mmap"]
    assert re.search(r"poll took .*: caller = files, return = 0", luge("slowest", "files").stdout)


@pytest.mark.parametrize("options", [[], ["--skip", "sync_by_tail_call"]], ids=["traced", "not"])
def test_a_function_that_makes_it_by_a_tail_call_is_named(calls, options):
    record(calls, "tail", options=LIBC + options)
    [fsync] = node_named(slowest("tail")[0], "sync_by_tail_call")["children"]
    assert (fsync["name"], fsync["values"]["caller"]) == ("fsync", "sync_by_tail_call")


@pytest.mark.native("the budget's estimates need a real CPU")
def test_a_function_that_the_budget_has_unpatched_is_named():
    record(build("recording/throttled_cause.c"),
           options=[*LIBC, "--ring", "8M", "--budget", "5%", "--when", "serve>150ms"])
    cmd_del = node_named(slowest("serve", "-n", "1")[0], "cmd_del")
    assert cmd_del["throttled"] and not cmd_del["calls"] and cmd_del["duration_ns"] >= 200 * MS
    assert [child["name"] for child in cmd_del["children"]] == ["usleep"]


def test_an_uncontended_lock_makes_no_event(calls):
    assert not libc_counts(record(calls, "uncontended", options=LIBC))


def test_locks_return_what_they_do_untraced(calls):
    assert record(calls, "odd_locks", options=LIBC).stdout == run(calls, "odd_locks").stdout


def test_the_holder_of_a_mutex_is_named_with_what_it_was_in(calls):
    tid = printed(record(calls, "contended", options=LIBC), "holder")
    lock = node_named(slowest("want")[0], "pthread_mutex_lock")
    assert (lock["holder"]["tid"], lock["holder"]["stack"]) == (tid, ["rebuild", "hold"])
    assert lock["blocked_ns"] >= 0.9 * lock["self_ns"]
    assert re.search(rf"by thread {tid}.*, which was in rebuild <- hold\n",
                     luge("slowest", "want").stdout)


def test_cancellation_passes_through(calls):
    trace = record(calls, "cancelled", options=LIBC)
    assert trace.unfinished("read") == trace.unfinished("pthread_cond_wait") == 1


def test_children(calls):
    trace = record(calls, "children", options=LIBC)
    assert libc_counts(trace) == {"fork": 1, "waitpid": 1, "usleep": 1, "posix_spawn": 1, "wait": 1}
    assert slowest("waitpid")[0]["values"]["return"] == printed(trace, "child")
    assert slowest("usleep")[0]["values"]["caller"] == "in_child"
    assert "environment" in trace.stderr, "the hook of posix_spawn still runs"


def test_when_can_name_one(calls):
    record(calls, "children", options=[*LIBC, "--when", "usleep>2ms"])
    assert slowest("usleep")[0]["when"]["history"] == "whole"


def test_as_the_library_of_cxx_reaches_them():
    trace = record(build("recording/libc_from_cxx.cpp"), options=LIBC)
    assert {"nanosleep", "pthread_mutex_lock", "futex_wait", "futex_wake", "pthread_join",
            "pthread_cond_clockwait", "write"} <= set(libc_counts(trace))
    lock = node_named(slowest("want")[0], "pthread_mutex_lock")
    assert lock["holder"]["stack"][:2] == ["nanosleep", "hold"]


@pytest.mark.cpu("x86_64")
@pytest.mark.parametrize("binding", ["lazy", "now"])
def test_an_older_version_of_a_symbol_stays_bound(binding):
    trace = record(build("recording/old_versions.c", f"-Wl,-z,{binding}"), options=LIBC)
    assert trace.calls("usleep") == 1 and not trace.calls("pthread_cond_wait")


def listed():
    text = (ROOT / "docs/causes.md").read_text().split("## The C library's calls")[1]
    return [name for row in re.findall(r"^\| [^|`]+ \| `([^`]+)`", text.split("\n## ")[0], re.M)
            for name in row.split()]


def test_the_documented_list_is_the_runtime_s():
    source = (ROOT / "runtime/features/libc/calls.h").read_text()
    assert sorted(listed()) == sorted(re.findall(r"\bX\((\w+), ", source))


@pytest.mark.native("it looks at this machine's C library")
def test_no_other_listed_call_has_versions_that_differ(calls):
    """Each needs a rule in is_old_version(), in runtime/port/linux/imports.c."""
    libc = re.search(r"libc.so.6 => (\S+)", run("ldd", calls).stdout)[1]
    symbols = re.findall(r"^(\w+) \w (\w+)@", run("llvm-nm-22", "-D", libc).stdout, re.M)
    differing = {name for name in listed() if len({at for at, each in symbols if each == name}) > 1}
    assert "read" in {name for _, name in symbols}
    assert differing <= {"posix_spawn", "posix_spawnp", "pthread_cond_wait",
                         "pthread_cond_timedwait"}


def test_a_library_that_is_loaded_later():
    plugin = build_text("int usleep(int); int rest(void) { return usleep(1) + 1; }", "-shared",
                        "-fPIC", name="libplugin.so")
    host = build_text("#include <dlfcn.h>\nint main(int c, char **v) { return !((int (*)(void))"
                      'dlsym(dlopen(v[c - 1], RTLD_LAZY), "rest"))(); }')
    record(host, plugin, options=LIBC)
    assert slowest("usleep")[0]["values"]["caller"] == "rest"


def test_starting_and_stopping_by_the_api():
    program = build_text("""#include <luge.h>
        #include <unistd.h>
        int main(void) {
            usleep(1);
            if (luge_start("output=first libc")) return 1;
            usleep(1); usleep(1); luge_stop(); usleep(1);
            if (luge_start("output=second")) return 1;
            usleep(1); luge_stop();
            if (luge_start("output=third libc")) return 1;
            usleep(1);
        }""")
    run(program)
    assert [Trace(name).calls("usleep") for name in ("first", "second", "third")] == [2, 0, 1]


def test_a_static_program_is_told_that_it_cannot_have_them():
    trace = record(build_text("int usleep(int); int main(void) { return usleep(1); }", "-static"),
                   options=LIBC)
    assert "needs a dynamically linked program" in trace.stderr and trace.calls("main") == 1


@pytest.mark.native("the shell is no arm64 program")
def test_a_process_without_sleds_is_left_alone(calls):
    Path("script").write_text(f"echo hello; {calls} files; echo again")
    assert libc_counts(record("sh", "script", options=LIBC)) == FILES


def test_the_exports_have_them(calls):
    record(calls, "files", options=LIBC)
    events = json.loads(luge("export", "-f", "chrome").stdout)["traceEvents"]
    assert any(event.get("args", {}).get("errno") == 9 for event in events)
    assert "main;files;poll " in luge("export", "-f", "folded").stdout
    assert all(node["module"] for node in nodes_of(slowest("main")[0]))


def test_a_stream_that_cannot_be_opened_has_errno():
    record(build_text('#include <stdio.h>\nint main(void) { return !!fopen("missing", "r"); }'),
           options=LIBC)
    assert slowest("fopen")[0]["values"]["errno"] == errno.ENOENT


def library_of(text):
    return build_text(text, "-shared", "-fPIC", "-w", name="libown.so")


def test_a_function_that_only_has_the_name_of_one_is_left_alone():
    library = library_of("double splice(double a, double b) { return a + b; }\n"
                         "int getline(char *line, int size) { return size; }")
    host = build_text("double splice(double, double); int getline(char *, int);\n"
                      "int main(void) { return splice(1.5, 2) != 3.5 || getline(0, 9) != 9; }",
                      library)
    assert not libc_counts(record(host, options=LIBC))


def test_a_plugin_that_binds_to_its_own_function_keeps_it():
    plugin = library_of("int sleep(int n) { return 42; } int rest(void) { return sleep(0); }")
    host = build_text("#include <dlfcn.h>\nint main(int c, char **v) { return ((int (*)(void))"
                      'dlsym(dlopen(v[1], RTLD_LAZY | RTLD_DEEPBIND), "rest"))(); }')
    record(host, plugin, options=LIBC, status=42)


@pytest.mark.native("the emulator would be given the library too")
def test_a_library_that_replaces_locking_sees_every_lock():
    counter = library_of("int depth; int pthread_mutex_lock(void *m) { return !++depth; }\n"
                         "int pthread_mutex_unlock(void *m) { --depth; return 0; }")
    host = build_text("""#include <dlfcn.h>
        #include <pthread.h>
        int main(void) {
            static pthread_mutex_t mutex;
            const int *depth = dlsym(RTLD_DEFAULT, "depth"), before = *depth;
            pthread_mutex_lock(&mutex);
            return *depth - before != 1;
        }""")
    run(host, env={"LUGE_OPTIONS": "output=luge.trace libc", "LD_PRELOAD": counter})


def test_a_call_from_the_very_top_of_a_stack():
    record(build_text("""#include <sched.h>
        #include <sys/mman.h>
        #include <sys/wait.h>
        #include <unistd.h>
        __attribute__((xray_never_instrument)) static int rest(void *unused) { return usleep(1); }
        int main(void) {
            const int size = 1 << 16;
            char *stack = mmap(0, 2 * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
            int status = mprotect(stack + size, size, PROT_NONE);
            return waitpid(clone(rest, stack + size, SIGCHLD, 0), &status, 0) < 0 || status;
        }"""), options=LIBC)


@pytest.mark.native("the shell is no arm64 program")
@pytest.mark.parametrize("binding", ["lazy", "now"])
@pytest.mark.parametrize("runtime", [True, False], ids=["linked", "preloaded"])
def test_a_program_whose_own_stubs_are_the_addresses_of_calls(runtime, binding):
    """After dlmopen, the runtime goes through all images again."""
    program = build_text("""#include <dlfcn.h>
        #include <stdlib.h>
        #include <unistd.h>
        int (*volatile run)(const char *), (*volatile rest)(unsigned);
        int main(int count, char **words) {
            run = system, rest = usleep;
            if (system("true") || rest(1) || !dlmopen(LM_ID_NEWLM, words[1], RTLD_NOW)) return 1;
            for (int i = 0; i < 3; i++) dlclose(dlopen(words[1], RTLD_NOW));
            return run("true") || usleep(1);
        }""", "-fno-pie", "-no-pie", f"-Wl,-z,{binding}", runtime=runtime)
    trace = record(program, build_text("int nothing(void) { return 0; }", "-shared", "-fPIC",
                                       runtime=False), options=LIBC)
    assert libc_counts(trace) == {"system": 2, "usleep": 2}


def test_a_call_and_a_string_fit_in_the_documented_stack():
    program = build_text("""#include <stdlib.h>
        #include <sys/mman.h>
        #include <ucontext.h>
        #include <unistd.h>
        __attribute__((noinline)) long work(const char *text) { return write(-1, text, 0) + 1; }
        static void repeat(void) { for (int i = 0; i < 5000; i++) work("text"); }
        int main(int count, char **words) {
            const int guard = 1 << 16;
            char *room = mmap(0, 2 * guard, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
            ucontext_t home, cramped;
            mprotect(room, guard, PROT_NONE), getcontext(&cramped);
            cramped.uc_stack = (stack_t){ .ss_sp = room + guard, .ss_size = atoi(words[1]) };
            cramped.uc_link = &home;
            makecontext(&cramped, repeat, 0);
            return swapcontext(&home, &cramped);
        }""", "-Wl,-z,now")
    trace = record(program, {"x86_64": 2048, "arm64": 5120}[CPU],
                   options=[*LIBC, "--capture", "work:arg1/s"])
    assert trace.calls("write") == 5000
