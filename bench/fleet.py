"""What it costs to report on a fleet from a store, against merging its files."""
import json
import os
import statistics
import tempfile
import time
from functools import partial
from pathlib import Path

import engines
from measure import (Word, heading, interleave, peak_mb, run, show_all, show_ratio, show_value,
                     wall_ms)
from programs import FOLDER, LUGE
from recording import duktape_line

HOSTS, FEW_HOSTS, WINDOWS, WORKERS = 1000, 100, 60, 16
MINUTE_NS = 60 * 10**9
SUMS = ["calls", "self_ns", "blocked_ns", "preempted_ns"]


def add_earlier_windows(engine: engines.Engine) -> None:
    """Makes each run an hour long, as if its work had been pushed a sixtieth at a time."""
    columns = engine.ask("SELECT name FROM system.columns "
                         "WHERE database = 'luge' AND table = 'windows'").split()
    engine.ask("CREATE TABLE last ENGINE = Memory AS SELECT * FROM windows", "luge")
    for done in range(1, WINDOWS):
        changed = {"time": f"time - {(WINDOWS - done) * 60}",
                   "started_ns": f"started_ns - {WINDOWS * MINUTE_NS}",
                   "ended_ns": f"ended_ns - {(WINDOWS - done) * MINUTE_NS}",
                   **{name: f"arrayMap(x -> intDiv(x * {done}, {WINDOWS}), {name})"
                      for name in SUMS}}
        engine.ask(f"INSERT INTO windows ({', '.join(columns)}) "
                   f"SELECT {', '.join(changed.get(name, name) for name in columns)} FROM last",
                   "luge")
    engine.ask("DROP TABLE last", "luge")
    while engine.ask("SELECT count() FROM system.merges") != "0\n":
        time.sleep(1)


def compare(engine: engines.Engine, files: list[str]) -> None:
    store: list[Word] = [LUGE, "report", "--store", engine.url("luge")]
    merged: list[Word] = [LUGE, "report", *files]
    if len({json.dumps(json.loads(run(*words, "--json"))["functions"])
            for words in (store, merged)}) != 1:
        raise SystemExit("the store's report differs from that of the files")
    run(LUGE, "record", "--profile", "-o", "kept-workers", "--", "sh", "-c",
        f'for _ in $(seq {WORKERS}); do "$@"; done', "sh", *duktape_line("luge", 1))
    times = interleave({
        "store": partial(wall_ms, *store),
        "store, the last half hour": partial(wall_ms, *store, "--from", "30min"),
        "a file a host": partial(wall_ms, *merged),
        # These two read the same files over again, which is in their favour. A push sums a
        # host's workers, so the store's rows would be of the same size.
        f"a file a host, of {WORKERS} workers": partial(wall_ms, LUGE, "report",
                                                        *["kept-workers"] * HOSTS),
        "a file a window": partial(wall_ms, LUGE, "report", *files * WINDOWS)})
    paths = int(engine.ask("SELECT max(length(path)) FROM luge.windows"))
    heading(f"{HOSTS:,} hosts, {WINDOWS} windows of {paths:,} paths each")
    show_all(times, "ms")
    for rival in list(times)[2:]:
        show_ratio(times, "store", rival, "at most 0.2")
    for name, few, every in [("from the store", [*store, "--label", "group=0"], store),
                             ("of the files", merged[:2 + FEW_HOSTS], merged)]:
        show_value(f"memory of luge {name}, {FEW_HOSTS} and all hosts",
                   f"{peak_mb(*few):.1f}MB {peak_mb(*every):.1f}MB")
    size = int(engine.ask("SELECT sum(bytes) FROM system.parts WHERE active"))
    show_value("a window, on the store's disk", f"{size / HOSTS / WINDOWS / 1000:.1f}kB")


def fleet() -> None:
    """a report on 1,000 hosts from ClickHouse, against merging their files"""
    os.environ["no_proxy"] = "127.0.0.1"
    files = [f"kept{host}" for host in range(HOSTS)]
    # Beside the section's folder, which is cleared between runs.
    with (tempfile.TemporaryDirectory(dir=FOLDER) as folder,
          engines.debian(Path(folder)) as [engine]):
        pushes = []
        for host, path in enumerate(files):
            run(*duktape_line("luge", 1), LUGE_OPTIONS=f"output={path} profile")
            pushes.append(wall_ms(LUGE, "push", "--to", engine.url("luge"), path,
                                  f"--label=host=h{host}", f"--label=group={host // FEW_HOSTS}"))
        add_earlier_windows(engine)
        compare(engine, files)
        show_value("one push, median", f"{statistics.median(pushes):.0f}ms")
