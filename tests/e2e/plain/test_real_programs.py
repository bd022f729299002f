"""Programs that were built with no thought of luge."""
import re
from pathlib import Path

import pytest
from harness import PROGRAMS, record, run
from judge import DUKTAPE_WORDS, counts_of, duktape, judge

from .binaries import plain, skipped

of_debian = pytest.mark.native("Debian's programs are here only for this machine's CPU")
PYTHON_TESTS = ["test_dict", "test_exceptions", "test_generators", "test_re", "test_struct",
                "test_contextlib", "test_fractions", "test_thread"]
QUERIES = """
    create table t(a integer primary key, b text, c real);
    with recursive n(i) as (select 1 union all select i + 1 from n where i < 20000)
        insert into t select i, printf('word%d other%d', i * 7919 % 1000, i % 13), i / 3.0 from n;
    create index by_b on t(b);
    create virtual table f using fts5(b);
    insert into f select b from t;
    create trigger gone after delete on t begin delete from f where rowid = old.a; end;
    delete from t where a % 11 = 0;
    select b, count(*), sum(c), rank() over (order by sum(c)) from t group by b order by 3 limit 20;
    select count(*) from f where f match 'word1* AND other3';
    select json_group_array(a) from t x where exists (select 1 from t y where y.a = x.a * 900);
    vacuum;
    pragma integrity_check;
    select sha3_query('select * from t') is not null, hex(sha3_query('select * from t'));
"""
HISTORY = f"""
    git init -q -b main . && cp -r {PROGRAMS}/safety . && git add . && git commit -qm one
    git checkout -qb side && sed -i s/long/int/ safety/*.c && git commit -qam two
    git checkout -q main && git mv safety/x86_64 moved && git commit -qm three
    git merge -q --no-edit side && git rebase -q main side && git gc -q --aggressive && git fsck
    git log --graph --stat -M -p --all && git blame safety/threads.c && git grep -nE 'CHECK.!'
"""


def traced_whole(*words, modules, **settings):
    """Records with every function of these files on, and checks that nearly all are."""
    options = ["--profile", "--resolution", "1ms", *(f"--module={name}" for name in modules)]
    trace = record(*words, options=options, output=Path("luge.trace").resolve(), timeout=600,
                   **settings)
    shares = re.findall(r"in memory: ([\d,]+) of its ([\d,]+)", trace.stderr)
    assert shares
    traced, total = (sum(int(share[at].replace(",", "")) for share in shares) for at in (0, 1))
    assert traced > 0.97 * total
    return trace


def test_duktape_has_the_judges_counts():
    verdict = judge(duktape(), *DUKTAPE_WORDS)
    trace = record(duktape(), *DUKTAPE_WORDS)
    assert trace.stdout == verdict.stdout
    ran = {name: calls for name, calls in verdict.counts.items() if name.startswith("duk_")}
    counts = {name: calls for name, calls in counts_of(trace).items() if name.startswith("duk_")}
    assert counts == {name: calls for name, calls in ran.items() if name in counts}
    assert len(counts) >= 0.99 * len(ran) > 300
    assert len(ran) - len(counts) <= len(skipped(duktape()))


@of_debian
def test_python_passes_part_of_its_test_suite():
    words = ["/usr/bin/python3", "-m", "test", "-v", *PYTHON_TESTS]
    trace = traced_whole(*words, modules=["python3", "*.cpython-*"])
    outcomes = [re.findall(r"^Ran \d+ tests?|^OK.*|^FAILED.*", text, re.M)
                for text in (trace.stdout, run(*words, timeout=600).stdout)]
    assert outcomes[0] == outcomes[1] and len(outcomes[0]) >= 2 * len(PYTHON_TESTS)
    assert trace.calls("_PyEval_EvalFrameDefault") > 10000 and len(trace.counts()) > 2500


@of_debian
def test_sqlite():
    words = ["/usr/bin/sqlite3", "-bail", ":memory:"]
    trace = traced_whole(*words, modules=["sqlite3", "libsqlite3"], input=QUERIES)
    assert trace.stdout == run(*words, input=QUERIES).stdout and "\nok\n" in trace.stdout
    assert trace.calls("sqlite3_step") > 1000 and len(trace.counts()) > 1000


@of_debian
def test_git():
    env = {"PATH": "/usr/bin", "GIT_CONFIG_GLOBAL": "/dev/null", **{
        f"GIT_{role}_{field}": value for role in ("AUTHOR", "COMMITTER") for field, value in [
            ("NAME", "test"), ("EMAIL", "test@example.com"), ("DATE", "2020-01-01T00:00:00Z")]}}
    for folder in "traced", "untraced":
        Path(folder).mkdir()
    trace = traced_whole("sh", "-ec", HISTORY, modules=["git"], env=env, cwd="traced")
    assert trace.stdout == run("sh", "-ec", HISTORY, env=env, cwd="untraced").stdout
    assert len(trace.stdout) > 100000 and len(trace.counts()) > 1500


@of_debian
def test_gdb_throws_and_catches():
    """Each of its errors is a C++ exception, which here passes through a patched unwinder."""
    commands = ["print nothing", "print 1/0", "ptype struct request", "print 1 +", "list lookup",
                "disassemble hash", "frame 3", "print sizeof(struct request)"]
    words = ["/usr/bin/gdb", "-nx", "-batch", *(f"-ex={command}" for command in commands),
             plain("plain/store.c", "-g")]
    untraced = run(*words)
    trace = traced_whole(*words, modules=["gdb", "libstdc++", "libgcc_s"])
    assert trace.stdout == untraced.stdout and trace.stderr.startswith(untraced.stderr)
    assert trace.calls("__cxa_throw") >= 4 and len(trace.counts()) > 1000
