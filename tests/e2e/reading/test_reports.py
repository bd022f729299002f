"""report, dump, slowest and diff on a real program, and on files that are no good."""
import json
import os
import pty
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from harness import LUGE, PROGRAMS, ROOT, Trace, build, build_text, cached, luge, record, run

SHOP = "reading/shop.c"
ODD = "odd\x1b[31m\x9b\ufffd;name"
COUNTS = {"main": 1, "serve": 20, "parse": 60, "wait_for_disk": 1, "janitor": 1, "idle": 1, ODD: 1}
COMMANDS = [["report"], ["report", "--tree"], ["dump"], ["slowest", "main"]]


def shop(ms=1, *options):
    return cached("shop.luge", (ms, options), lambda path: record(
        build(SHOP, "-g"), ms, options=options, output=path))


def as_json(command, *words):
    return json.loads(luge(command, "--json", *words).stdout)


def counts(*words):
    return {row["name"]: row["calls"] for row in as_json("report", *words)["functions"]}


def slowest(name):
    return as_json("slowest", "-n", COUNTS[name], name, shop(300))["calls"]


def on_terminal(*words, **env):
    ours, theirs = pty.openpty()
    luge(*words, stdout=theirs, env={"TERM": "xterm", "NO_COLOR": None, **env})
    text = os.read(ours, 1 << 16)
    os.close(ours)
    os.close(theirs)
    return text


@pytest.mark.parametrize("options", [[], ["--profile"]])
def test_counts_and_times(options):
    trace = Trace(shop(1, *options))
    assert trace.counts() == COUNTS
    assert trace.report["events"] == 2 * sum(COUNTS.values())
    serve = trace.row("serve")
    assert serve["min_ns"] < serve["total_ns"] / 20 < serve["max_ns"] < serve["total_ns"]
    assert 1000000 <= trace.row("wait_for_disk")["total_ns"] <= serve["max_ns"]
    assert (serve["p50_ns"] is None) == bool(options)
    assert counts("--function", "serve", trace.path).keys() == {"serve", "parse", "wait_for_disk"}
    callees = as_json("report", "--callees", "serve", trace.path)["callees"]
    assert {row["name"]: row["calls"] for row in callees} == {"parse": 60, "wait_for_disk": 1}


def test_source_lines_come_from_dwarf():
    row = Trace(shop()).row("serve")
    assert "void serve(" in (PROGRAMS / SHOP).read_text().splitlines()[row["line"] - 1]
    assert f"shop.c:{row['line']}" in luge("report", shop()).stdout


@pytest.mark.parametrize("columns", [60, 80, 120])
def test_the_table_fits_the_terminal(columns):
    table = luge("report", "-s", "calls", "-n", 2, shop(), env={"COLUMNS": columns}).stdout
    lines = table.split("\n\n")[1].splitlines()
    assert all(len(line) <= columns for line in lines[:3])
    assert lines[1].index("parse") == lines[2].index("serve") == lines[0].index("Function")
    assert lines[3].startswith("5 more functions")


def test_colour_only_on_a_terminal():
    assert b"\x1b[1m" in on_terminal("report", "-n", 1, shop())
    assert b"\x1b" not in on_terminal("report", "-n", 1, shop(), NO_COLOR="1")


@pytest.mark.parametrize("command", COMMANDS)
def test_control_characters_never_reach_the_terminal(command):
    text = luge(*command, shop()).stdout
    assert r"odd\x1b[31m\xc2\x9b\xff;name" in text
    assert text.replace("\n", "").isprintable()


def test_selectors_and_merging():
    assert counts("--thread", "jan*", shop()) == {"janitor": 1, "idle": 1}
    assert counts(shop(), shop(1, "--profile")) == {name: 2 * n for name, n in COUNTS.items()}
    pid = Trace(shop()).report["threads"][0]["pid"]
    assert counts("--process", pid, shop(), shop(300)) == COUNTS
    wait, = slowest("wait_for_disk")
    for least in wait["duration_ns"], wait["duration_ns"] + 1:
        long_calls = Counter(name for name in ("serve", "parse", "wait_for_disk")
                             for call in slowest(name) if call["duration_ns"] >= least)
        assert long_calls == counts("--min-duration", f"{least}ns", "--function", "serve",
                                    shop(300))
    start = wait["start_ns"]
    window = as_json("report", "--from", f"{start + 1}ns", "--to", f"{start + 101}ns", shop(300))
    assert {row["name"]: row["self_ns"] for row in window["functions"] if row["self_ns"]} == {
        "wait_for_disk": 100, "idle": 100}
    assert "no call matches" in luge("report", "--thread", "nobody", shop()).stderr


def test_slowest_shows_the_cause_the_mark_and_the_other_thread():
    calls = slowest("serve")
    durations = [call["duration_ns"] for call in calls]
    assert durations == sorted(durations, reverse=True)
    assert durations[0] == Trace(shop(300)).row("serve")["max_ns"]
    assert as_json("slowest", "-n", 3, "serve", shop(300))["calls"] == calls[:3]
    waited, = [call for call in calls if len(call["children"]) == 2]
    first, second = waited["children"]
    assert first["duration_ns"] >= second["duration_ns"]
    assert {child["name"]: child["calls"] for child in (first, second)} == {
        "wait_for_disk": 1, "parse": 3}
    assert [mark["text"] for mark in waited["marks"]] == ['request 7\n"\ufffd']
    assert waited["other_threads"][0]["stack"] == ["idle", "janitor"]
    assert "1 other thread was idle" in luge("slowest", "-n", 1, "serve", shop(300)).stdout
    assert "in idle <- janitor" in luge("slowest", "-n", 1, "serve", shop(300, "--waits=0")).stdout
    assert "did you mean 'serve'" in luge("slowest", "sreve", shop(), status=1).stderr
    assert "--profile" in luge("slowest", "serve", shop(1, "--profile"), status=1).stderr


def test_diff_and_its_threshold():
    only = ["--function", "wait_for_disk"]
    (short, old), (long, new) = sorted((Trace(path).row("wait_for_disk")["self_ns"], path)
                                       for path in (shop(), shop(300)))
    percent = 100 * (long - short) / short
    for below, above in [(f"{long - short - 1}ns", f"{long - short}ns"),
                         (f"{percent * 0.99:.3f}%", f"{percent * 1.01:.3f}%")]:
        assert "wait_for_disk" in luge("diff", *only, "--threshold", below, old, new,
                                       status=1).stderr
        luge("diff", *only, "--threshold", above, old, new)
        luge("diff", *only, "--threshold", below, new, old)
    rows = as_json("diff", "--function", "serve", old, new)["functions"]
    changes = [abs(row["new_self_ns"] - row["old_self_ns"]) for row in rows]
    assert changes == sorted(changes, reverse=True) and long - short in changes
    assert {row["name"]: (row["old_calls"], row["new_calls"]) for row in rows} == {
        name: (COUNTS[name], COUNTS[name]) for name in ("serve", "parse", "wait_for_disk")}
    luge("diff", "--by", "calls", "--threshold", "0%", shop(), shop(300))
    luge("diff", shop(), status=2)


def test_dump_is_indented_by_depth_and_ends_quietly_on_a_closed_pipe():
    lines = [line[16:] for line in luge("dump", shop()).stdout.splitlines()]
    assert lines.count("    > parse") == 60
    assert r'    * mark "request 7\n"\xff"' in lines
    reader, writer = os.pipe()
    os.close(reader)
    assert luge("dump", shop(), stdout=writer, status=None).stderr == ""
    os.close(writer)


def test_a_trace_can_come_through_a_pipe():
    piped = subprocess.run([LUGE, "report", "--json", "/dev/stdin"], input=shop().read_bytes(),
                           capture_output=True, check=True)
    assert json.loads(piped.stdout) == Trace(shop()).report


def test_static_functions_of_one_name_stay_apart():
    part = ("__attribute__((noinline)) static void twin(void) {{ __asm__ volatile(\"\"); }}\n"
            "void {}(void) {{ {} }}\n")
    Path("other.c").write_text(part.format("other", "twin(); twin();"))
    main = part.format("own", "twin();") + "void other(void); int main(void) { own(); other(); }"
    trace = record(build_text(main, Path("other.c").resolve()))
    assert sorted(row["calls"] for row in trace.rows("twin")) == [1, 2]


def test_a_stripped_program_is_named_by_its_debug_file():
    program = build(SHOP, "-g", "-Wl,--build-id")
    run("llvm-objcopy-22", "--only-keep-debug", program, "symbols")
    run("llvm-objcopy-22", "--strip-all", program, "bare")
    trace = record(Path("bare").resolve())
    assert "serve" not in trace.counts() and any("bare+0x" in name for name in trace.counts())
    assert "serve" not in counts("--binary", build(SHOP, "-O1", "-Wl,--build-id"))
    assert counts("--binary", "symbols") == COUNTS
    shutil.move("symbols", "bare.debug")
    assert Trace().row("serve")["file"].endswith("shop.c")


@pytest.mark.parametrize("change, status, message", [
    (lambda data: b"", 1, "empty file"),
    (lambda data: b"plain text\n" * 50, 1, "not a luge trace"),
    (lambda data: data[:40], 1, "cut short"),
    (lambda data: data[:8] + b"\x03" + data[9:], 1, "needs a newer luge"),
    (lambda data: data[:len(data) - 1000], 0, "cut short"),
    (lambda data: data[:128] + b"junk" + data[132:], 0, "damaged"),
])
def test_bad_files_are_named(change, status, message):
    Path("luge.trace").write_bytes(change(shop().read_bytes()))
    for command in COMMANDS[:3]:
        assert message in luge(*command, status=status).stderr


def test_an_empty_trace_explains_itself():
    record(build(SHOP), options=["--only", "no_such_function"])
    assert "no_such_function" in luge("report").stderr
    record(build_text("int main(void) { return 0; }", "-fno-xray-instrument", "-s", runtime=False))
    assert "luge cc" in luge("report").stderr


@pytest.mark.native("LLVM's runtime is installed for this machine's CPU only")
@pytest.mark.parametrize("mode", ["basic", "fdr"])
def test_llvm_logs_read_as_llvm_xray_reads_them(mode):
    Path("fdr.cpp").write_text("""
        #include <xray/xray_log_interface.h>
        static struct Log {
            [[clang::xray_never_instrument]] Log() { __xray_log_init_mode("xray-fdr", ""); }
            [[clang::xray_never_instrument]] ~Log() {
                __xray_log_finalize();
                __xray_log_flushLog();
            }
        } log;""")
    run("clang++-22", "-O2", "-fxray-instrument", "-fxray-instruction-threshold=1", "-o", "shop",
        "-DWITHOUT_LUGE", "-D_GNU_SOURCE", f"-I{ROOT / 'include'}",
        *["fdr.cpp"] * (mode == "fdr"), "-xc", PROGRAMS / SHOP)
    run("./shop", env={
        "XRAY_OPTIONS": f"patch_premain=true xray_mode=xray-{mode}",
        "XRAY_BASIC_OPTIONS": "func_duration_threshold_us=0",
        "XRAY_FDR_OPTIONS": "func_duration_threshold_us=0 buffer_size=512 grace_period_ms=0"})
    log, = Path().glob("xray-log.*")
    rows = {row["name"]: row for row in as_json("report", "--binary", "shop", log)["functions"]}
    assert {name: rows[name]["calls"] for name in COUNTS} == COUNTS
    listing = run("llvm-xray-22", "convert", "-f=yaml", "-symbolize", "-instr_map=shop", log,
                  errors="replace").stdout
    frequency = int(re.search(r"cycle-frequency: *(\d+)", listing)[1])
    events = re.findall(r"func-id: (\d+), function: serve,.*?tsc: (\d+)", listing, re.DOTALL)
    ticks = [int(time) for _, time in events]
    assert rows["serve"]["total_ns"] == pytest.approx(
        (sum(ticks[1::2]) - sum(ticks[::2])) * 1e9 / frequency, abs=100)
    assert counts(log)[f"#{events[0][0]}"] == 20
    log.write_bytes(log.read_bytes()[:-13])
    assert "cut short" in luge("report", log).stderr


def test_frees_are_matched_across_threads():
    trace = record(build("reading/handover.c"), options=["--alloc"])
    fields = ["count", "bytes", "peak_bytes", "at_peak_bytes", "live_bytes"]
    for selectors in [[], ["--thread", trace.report["threads"][0]["pid"]]]:
        rows = {row["name"]: [row[field] for field in fields]
                for row in as_json("report", "--alloc", *selectors)["allocations"]}
        assert rows["produce"] == [100, 10000000, 100000, 100000, 0]
        assert rows["leak"] == [1, 777, 777, 0, 777]
    assert "777 B  `-leak" in luge("report", "--alloc", "--tree", "--function", "main").stdout
    assert "--alloc" in luge("report", "--alloc", shop(), status=1).stderr


def test_a_template_that_the_demangler_does_not_know_keeps_its_name():
    trace = record(build_text("""
        template <bool> struct when { using type = int; };
        namespace app {
        template <class T, typename when<sizeof(T) == 4>::type = 0>
        [[gnu::noinline]] void make(T) { __asm__ volatile(""); }
        }
        int main() { app::make(1); }""", suffix=".cpp"))
    assert any("app::make<" in name for name in trace.counts())
