"""What is pushed reads as its files do, on one server, on two shards and on a current engine."""
import gzip
import json
import re
import time
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pytest

from fleet import RING, calls_in, comparable, manual_sql, recorded, report, running, worker
from harness import ROOT, luge, run

HOSTILE = "x'); DROP TABLE windows; -- \\' \" `{a:b}` %41 é\t?"
OF_EVENTS = ["min_ns", "p50_ns", "p99_ns", "paused_ns", "warnings"]


def two_builds():
    return [recorded("profile", "work 100", output="old.luge"),
            recorded("profile", "work 100", output="new.luge", program=worker("-DLEAVES=5"))]


def stamp(moment):
    return datetime.fromtimestamp(moment, timezone.utc).isoformat()


def test_report_equals_that_of_the_profiles_merged(any_store):
    files = [recorded("profile", f"work {100 + host}", "thread 7", "fork 9", "slow 3", "wide 3",
                      output=f"{host}.luge") for host in range(6)]
    assert "pushed 6 windows" in any_store.push(*files)
    merged = report(*files)
    assert calls_in(merged)["request"] == 615 + 6 * 17
    assert any("worker.c" in row.get("file", "") for row in merged["functions"])
    assert comparable(any_store.report()) == comparable(merged)
    for words in ["--function", "parse"], ["--sort", "cpu"]:
        assert comparable(any_store.report(*words)) == comparable(report(*words, *files))


@pytest.mark.parametrize("options", ["", RING, "ring=64K", "resolution=100us", "libc",
                                     "profile resolution=100us", "profile waits=0",
                                     "profile budget=1%"])
def test_every_mode_reads_as_its_file(store, options):
    path = recorded(options, "work 300000" if "budget" in options else "work 20000", "thread 7",
                    "slow 25", "fork 3")
    store.push(path)
    left_out = [] if "profile" in options else [*OF_EVENTS, "events"]
    # Of events, a file says which paths were coarse, and a store only which functions.
    left_out += ["coarse"] if options == "resolution=100us" else []
    assert comparable(store.report(), *left_out) == comparable(report(path), *left_out)


def test_traces_of_the_first_release_can_be_pushed(store):
    files = [Path(name) for name in ("events", "profile", "ring")]
    for path in files:
        packed = ROOT / f"tests/fixtures/version1/{path}.trace.gz"
        path.write_bytes(gzip.decompress(packed.read_bytes()))
    store.push(*files)
    assert calls_in(store.report()) == calls_in(report(*files))


def test_more_paths_than_one_query_can_name(any_store):
    any_store.push(recorded("profile", "wide 7"))
    assert int(any_store.ask("SELECT count() FROM paths")) > 21_000
    assert comparable(any_store.report()) == comparable(report("run.luge"))


def test_rows_that_stand_twice_count_once(any_store):
    any_store.push(recorded("profile", "work 10"))
    for table in "windows", "paths", "functions":
        any_store.ask(f"INSERT INTO {table} SELECT * FROM {table} "
                      "SETTINGS insert_distributed_sync = 1")
    assert any_store.ask("SELECT count() FROM windows") == "2\n"
    assert comparable(any_store.report()) == comparable(report("run.luge"))
    assert any_store.calls("request", "--from", "1h") == 10


def test_runs_are_spread_over_both_shards(sharded, servers):
    files = [recorded("profile", "work 1", output=f"{host}.luge") for host in range(24)]
    sharded.push(*files)
    counts = [int(server.ask(f"SELECT count() FROM {sharded.database}_shard.windows"))
              for server in servers]
    assert sum(counts) == 24 and all(counts)
    assert comparable(sharded.report()) == comparable(report(*files))


def test_labels_select_runs(any_store):
    for host, zone, count in ("a", "east", 1), ("b", "east", 10), ("c", "west", 100):
        any_store.push("--label", f"host={host}", "--label", f"zone={zone}",
                       recorded("profile", f"work {count}"))
    for labels, count in [(["zone=east"], 11), (["host=a", "host=c"], 101),
                          (["zone=east", "host=b", "host=c"], 10), (["program=worker"], 111),
                          ([" Host = c "], 100)]:
        assert any_store.calls("request", *(f"--label={label}" for label in labels)) == count
    for labels, cause in [(["zone=north"], "the latest values are west, east"),
                          (["host=d"], "the latest values are c, b, a"),
                          (["rack=1"], "has a label 'rack'"),
                          (["zone=west", "host=a"], "has all of those labels")]:
        assert cause in luge("report", "--store", any_store.url,
                             *(f"--label={label}" for label in labels), status=1).stderr


def test_only_a_hash_can_be_abridged(any_store):
    counts = {"9e9e017": 1, "9e9e017-dirty": 10, "9e9e0178": 100, "5c01d7aa" * 5: 1000}
    for build, count in counts.items():
        any_store.push(f"--label=build={build}", recorded("profile", f"work {count}"))
    for build, count in {**counts, "5c01d7a": 1000, "5c01d7": 0}.items():
        assert any_store.calls("request", f"--label=build={build}") == count


def test_names_and_labels_are_data(any_store):
    symbol = "it's); DROP TABLE paths; --"
    program = worker(f'-DLEAF_SYMBOL="{symbol}"', name="a'b\\c\udcff")
    labels = ["--label", f"{HOSTILE}={HOSTILE}", "--label", f"host={HOSTILE}"]
    any_store.push(*labels, recorded("profile", "work 4", program=program))
    any_store.push(recorded("profile", "work 1", output="other.luge"))
    assert calls_in(any_store.report(*labels))[symbol] == 8
    assert any_store.calls("request", "--label", f"program={program.name}") == 4
    assert any_store.calls("request", "--label", "host=' OR ''='") == 0
    assert any_store.calls("request") == 5


def test_period_holds_the_windows_that_end_in_it(any_store):
    moments = []
    with running("profile") as tell:
        for lines in ["work 1", "wide 1"], ["work 10"], ["work 100"]:
            tell(*lines)
            any_store.push("run.luge")
            moments.append(stamp(time.time()))
    for words, count in [(["--to", moments[0]], 1), (["--from", moments[0]], 110),
                         (["--from", moments[0], "--to", moments[1]], 10),
                         (["--from", moments[1]], 100), (["--from", "1h"], 111)]:
        assert any_store.calls("request", *words) == count
    later = any_store.report("--from", moments[0])
    assert "north" not in calls_in(later)
    assert "may be from before --from" in later["warnings"][0]
    assert "ends between --from and --to; the first ends at" in luge(
        "report", "--store", any_store.url, "--from", moments[2], status=1).stderr


def test_dates_as_people_write_them(store):
    store.push(recorded("profile", "work 1"))
    tokyo = datetime.now(timezone(timedelta(hours=9)))
    before, after = tokyo - timedelta(minutes=30), tokyo + timedelta(minutes=30)

    def status(text):
        return luge("report", "--store", store.url, "--from", text, status=None,
                    env={"TZ": "JST-9"}).returncode

    for form in "%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M:%S", " %Y-%m-%d %H:%M:%S +0900 ":
        assert (status(before.strftime(form)), status(after.strftime(form))) == (0, 1)
    for form in "%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%d %H:%M UTC":
        assert [status(moment.astimezone(timezone.utc).strftime(form))
                for moment in (before, after)] == [0, 1]
    for text in "yesterday", "Yesterday 14:00", "2h", "2 hours ago", "-90min", "7d", "2001-02-03":
        assert status(text) == 0, text
    assert status("now") == 1
    for text in "soon", "2027-02-30", "2027-01-04 25:00", "12", "", "1/4/2027", "9999-01-01":
        assert status(text) == 2, text


def test_diff_compares_two_values_of_a_label(any_store):
    old, new = files = two_builds()
    any_store.push(*files)
    builds = any_store.ask("SELECT build FROM windows ORDER BY started_ns").split()
    first, second = (f"build={build[:8]}" for build in builds)
    expected = comparable(json.loads(luge("diff", "--json", old, new).stdout))
    for words in [first, second], ["--label", first, "--label", second]:
        done = luge("diff", "--json", "--store", any_store.url, "--label", "program=worker", *words)
        assert comparable(json.loads(done.stdout)) == expected
    assert "most of all leaf" in luge("diff", "--store", any_store.url, "--by", "calls",
                                      "--threshold", "0%", first, second, status=1).stderr


def test_stripped_builds_are_named_by_whoever_reads(store):
    programs = [worker(), worker("-DLEAVES=1", '-DLEAF_SYMBOL="twig"')]
    for number, program in enumerate(programs):
        run("strip", program, "-o", "server")
        store.push(f"--label=v={number}", recorded("profile", "work 3", program="./server"))
    Path("server").unlink()
    assert all(name.startswith("server+0x") for name in calls_in(store.report()))
    for program, name, count in (programs[0], "leaf", 6), (programs[1], "twig", 3):
        calls = calls_in(store.report("--binary", program))
        assert (calls[name], calls["request"]) == (count, 3)


def test_exports_and_the_page(store):
    files = two_builds()
    store.push(*files)
    for words in ["folded"], ["folded", "--cpu"]:
        from_store, from_files = (luge("export", "-f", *words, *source).stdout.splitlines()
                                  for source in (["--store", store.url], files))
        assert from_store and sorted(from_store) == sorted(from_files)
    for name in "flamegraph", "speedscope":
        assert "parse" in luge("export", "-f", name, "--store", store.url).stdout
    assert "a store has only totals" in luge("export", "-f", "chrome", "--store", store.url,
                                             status=1).stderr
    luge("view", "--store", store.url)
    assert "2 runs on 1 host" in Path("luge.html").read_text()


def test_manuals_queries_find_the_worst_slow_calls(any_store):
    for host, ms in ("a", 30), ("b", 400):
        recorded(RING, "work 5", f"slow {ms} for {HOSTILE}", "slow 21")
        any_store.push("--label", f"host={host}", "run.luge")
    assert "nothing new" in any_store.push("--label", "host=b", "run.luge")
    any_store.ask("INSERT INTO slow_calls SELECT * FROM slow_calls "
                  "SETTINGS insert_distributed_sync = 1")
    worst, tree = map(any_store.rows, manual_sql("Slow calls"))
    assert len({(row["run"], row["number"]) for row in worst}) == len(worst) >= 4
    assert [row["ms"] for row in worst] == sorted((row["ms"] for row in worst), reverse=True)
    [planted] = [row for row in worst if row["marks"] == [f"slow 400 for {HOSTILE}"]]
    assert (planted["host"], planted["function"]) == ("b", "request") and planted["ms"] >= 400
    stored = any_store.rows("SELECT * FROM slow_calls ORDER BY duration_ns DESC")
    assert [row["callee"] for row in tree] == [
        "  " * int(depth) + name for depth, name in zip(stored[0]["tree_depth"],
                                                        stored[0]["tree_name"])]

    row = next(row for row in stored if row["marks"] == planted["marks"])
    [shown] = [call for call in json.loads(luge("slowest", "--json", "request", "run.luge").stdout)
               ["calls"] if call["duration_ns"] == int(row["duration_ns"])]
    assert sorted(zip(map(int, row["tree_depth"]), row["tree_name"], map(int, row["tree_calls"]))
                  ) == [(0, "request", 1), (1, "parse", 1), (1, "wait_for_disk", 1), (2, "leaf", 2)]
    assert int(row["tree_blocked_ns"][1]) == shown["children"][0]["blocked_ns"]
    assert (row["state"], row["history"]) == ("returned", "whole")


def test_manuals_other_queries(any_store):
    any_store.push(*two_builds())
    [builds] = map(any_store.rows, manual_sql("Reading"))
    assert [(row["program"], int(row["hosts"])) for row in builds] == [("worker", 1)] * 2


def test_manual_lists_every_column(store):
    luge("push", "--init", "--to", store.url)
    words = set(re.findall(r"`(\w+)`", (ROOT / "docs/fleet.md").read_text()))
    columns = store.ask(f"SELECT name FROM system.columns WHERE database = '{store.database}'")
    assert len(columns.split()) > 60 and set(columns.split()) <= words


def test_missing_names_are_told_of_and_sent_again(store):
    store.push(recorded("profile", "work 3"))
    store.ask("TRUNCATE TABLE paths")
    made = store.report()
    assert calls_in(made) == {"[unknown]": sum(calls_in(report("run.luge")).values())}
    assert "lacks the names" in made["warnings"][0]
    store.push("run.luge")
    assert comparable(store.report()) == comparable(report("run.luge"))


def test_decades_of_thread_time_add_up_or_are_refused(store):
    store.push(recorded("profile", "work 1"))
    columns = store.ask("SELECT name FROM system.columns "
                        f"WHERE database = '{store.database}' AND table = 'windows'").split()
    paths = int(store.ask("SELECT length(path) FROM windows"))

    def add_run(number, each_ns):
        changed = {"source": str(number), "run": str(number), "host": f"'h{number}'",
                   "traced_ns": str(each_ns * paths),
                   "self_ns": f"arrayMap(x -> toUInt64({each_ns}), self_ns)"}
        store.ask(f"INSERT INTO windows ({', '.join(columns)}) SELECT "
                  f"{', '.join(changed.get(name, name) for name in columns)} FROM windows LIMIT 1")

    add_run(1, 2**60 + 5)
    assert {row["self_ns"] for row in store.report("--label", "host=h1")["functions"]
            if row["name"] == "leaf"} == {2**60 + 5}
    add_run(2, 2**60)
    assert "over 285 years" in luge("report", "--store", store.url, status=1).stderr


def test_reading_needs_no_right_to_write(store):
    store.push(recorded("profile", "work 3"))
    url = store.url.replace("//", "//reader@")
    assert calls_in(report("--store", url, "--from", "1h"))["request"] == 3
    assert "readonly" in luge("push", "--to", url, recorded("profile", "work 1"), status=1).stderr


def test_other_commands_do_not_load_libcurl(store):
    def loaded(*words):
        return luge(*words, env={"LD_DEBUG": "files"}).stderr

    assert "libcurl" in loaded("push", "--to", store.url, recorded("profile", "work 1"))
    assert "libcurl" not in loaded("report", "run.luge")
