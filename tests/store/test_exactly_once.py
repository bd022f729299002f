"""Nothing counts twice, whatever is repeated and whoever is killed."""
import contextlib
import re
import shutil
import signal
import socket
import struct
from pathlib import Path

import pytest

from fleet import (RING, calls_in, comparable, following, forward, listening, recorded, remarks,
                   report, running, stop)
from harness import finish, luge, luge_line, start, wait_until

MODES = ["profile", RING, f"{RING} resolution=1ms", ""]


def slow_marks(store):
    return store.ask("SELECT marks[1] AS mark FROM slow_calls WHERE notEmpty(marks) "
                     "ORDER BY mark").splitlines()


@pytest.mark.parametrize("options", MODES)
def test_second_push_and_older_copy_add_nothing(any_store, options):
    with running(options) as tell:
        tell("work 10")
        shutil.copy("run.luge", "early.luge")
        any_store.push("run.luge")
        tell("work 3000", "thread 5")
    any_store.push("run.luge")
    assert "nothing new" in any_store.push("run.luge", "early.luge", "run.luge")
    assert any_store.ask("SELECT count() FROM windows") == "2\n"
    assert calls_in(any_store.report()) == calls_in(report("run.luge"))
    assert any_store.calls("request") == 3015


def test_run_pushed_under_other_labels_is_found_under_both_and_counts_once(store):
    recorded("profile", "work 10")
    for stage in "canary", "main":
        store.push("--label", f"stage={stage}", "run.luge")
    assert [store.calls("request", *words) for words in
            ([], ["--label=stage=canary"], ["--label=stage=main"])] == [10] * 3


def test_snapshots_and_their_recorder_overlap_without_harm(store):
    recorded(RING, "work 10", "snap 1", "work 100", "thread 1", "snap 2", "work 1000")
    for path, count in ("snap-1", 10), ("snap-2", 111), ("snap-1", 111), ("run", 1111):
        store.push(f"{path}.luge")
        assert store.calls("request") == count


@pytest.mark.parametrize("options", ["profile", RING])
def test_pushes_at_once(store, options):
    recorded(options, "work 1000")
    with contextlib.ExitStack() as stack:
        for child in [stack.enter_context(start(*luge_line("push", "--to", store.url, "run.luge")))
                      for _ in range(6)]:
            finish(child)
    assert calls_in(store.report()) == calls_in(report("run.luge"))


def test_answer_to_each_insert_is_lost_once(store):
    seen = []

    def respond(request):
        answer = forward(store.engine, request)
        seen.append(request.path)
        return (504, b"") if "INSERT" in request.path and seen.count(request.path) == 1 else answer

    recorded(RING, "work 100", "slow 30")
    with listening(respond) as port:
        done = luge("push", "--to", f"clickhouse://127.0.0.1:{port}/{store.database}", "run.luge")
    assert "answered 504" in done.stderr
    assert store.ask("SELECT count() FROM windows") == "2\n"
    assert calls_in(store.report()) == calls_in(report("run.luge"))
    assert slow_marks(store) == ["slow 30"]


def send_part(engine, request, size):
    connection = socket.create_connection(("127.0.0.1", engine.port))
    head = f"POST {request.path} HTTP/1.1\r\nHost: x\r\nContent-Length: {len(request.body)}\r\n\r\n"
    connection.sendall(head.encode() + request.body[:size])
    return connection


@pytest.mark.parametrize("table", ["paths", "windows"])
@pytest.mark.parametrize("moment", ["halfway", "at the last byte", "after storing"])
def test_server_is_killed_in_mid_push(own_store, table, moment):
    engine = own_store.engine
    inserts = []

    def respond(request):
        inserts.extend([request] if f"INTO%20{table}" in request.path else [])
        if len(inserts) != 2 or inserts[-1] is not request:
            return forward(engine, request)
        if moment == "after storing":
            forward(engine, request)
            engine.kill()
        else:
            with send_part(engine, request, len(request.body) // (2 if moment == "halfway" else 1)):
                engine.kill()
        engine.start()
        return None

    files = [recorded("profile", f"work {depth}", f"wide {depth}", output=f"{depth}.luge")
             for depth in (4, 5, 6)]
    with listening(respond) as port:
        luge("push", "--to", f"clickhouse://127.0.0.1:{port}/luge", *files)
    assert len(inserts) >= 3
    assert comparable(own_store.report()) == comparable(report(*files))


def test_window_that_is_cut_off_is_not_stored(store):
    def respond(request):
        if "INTO%20windows" not in request.path:
            return forward(store.engine, request)
        with send_part(store.engine, request, len(request.body) - 9) as connection:
            connection.shutdown(socket.SHUT_WR)
            connection.recv(1)
        return 400, b"cut off"

    with listening(respond) as port:
        luge("push", "--to", f"clickhouse://127.0.0.1:{port}/{store.database}",
             recorded("profile", "work 5"), status=1)
    assert store.ask("SELECT count() FROM windows") == "0\n"
    store.push("run.luge")
    assert comparable(store.report()) == comparable(report("run.luge"))


@pytest.mark.parametrize("options", MODES)
def test_following_a_busy_program_counts_each_call_once(store, options):
    with running(options.replace("1M", "16M")) as tell, following(store.url, "run.luge") as pusher:
        wait_until(lambda: store.calls("work"))
        rounds = 0
        while int(store.ask("SELECT count() FROM windows")) < 8 and rounds < 100:
            tell(*["work 100"] * 10, "thread 10")
            rounds += 1
        finish(tell.child)
        stop(pusher)
    stored, whole = store.report(), report("run.luge")
    assert calls_in(stored) == calls_in(whole) and calls_in(whole)["request"] == 1010 * rounds
    assert not any(row["unfinished"] for row in stored["functions"])
    assert stored["threads"][0]["traced_ns"] == pytest.approx(
        sum(thread["traced_ns"] for thread in whole["threads"]), rel=0.02)


def test_ring_that_turns_between_pushes_loses_nothing_that_was_read_in_time(store):
    with running("ring=256K") as tell:
        for _ in range(20):
            tell("work 700")
            assert "overwritten" not in store.push("run.luge")
    assert calls_in(report("run.luge"))["request"] < 14_000 == store.calls("request")
    assert store.report()["warnings"] == []


def test_ring_that_turns_too_fast_is_told_of(store):
    with running("ring=64K") as tell:
        tell("work 10")
        store.push("run.luge")
        tell("work 100000")
        assert "were overwritten before they could be pushed" in store.push("run.luge")
    assert "rings overwrote about 9" in store.report()["warnings"][0]


def test_threads_that_came_and_went_between_pushes_count_as_missed(store):
    with running("ring=64K") as tell:
        tell("thread 1")
        store.push("run.luge")
        tell(*["thread 1"] * 500)
        assert "were overwritten before they could be pushed" in store.push("run.luge")
    assert int(store.ask("SELECT max(blocks_missed) FROM windows")) + store.calls("request") == 501


def test_old_thread_that_one_reading_misses_is_not_forgotten(store):
    with running("ring=64M") as tell:
        for _ in range(5):
            tell(*["thread 1"] * 400, "work 1")
            store.push("run.luge")
        tell("thread 1")
        # As when a ring turns while it is copied: no block of the first thread has a sequence.
        data = bytearray(Path("run.luge").read_bytes())
        for block in re.finditer(b"Chnk" + struct.pack("<I", 3), bytes(data)):
            if struct.unpack_from("<I", data, block.start() + 40)[0] == tell.child.pid:
                struct.pack_into("<Q", data, block.start() + 88, 0)
        Path("copy.luge").write_bytes(data)
        store.push("copy.luge")
        tell("work 10000")
    store.push("run.luge")
    assert store.ask("SELECT max(forgotten_stream) > 0 FROM windows") == "1\n"
    assert store.calls("request") == 12_006


def test_what_a_full_file_goes_on_losing_reaches_the_store(store):
    with running("max_size=1M") as tell:
        tell("work 1000000")
        store.push("run.luge")
        tell("work 1000000")
        store.push("run.luge")
        assert store.report()["lost"] == report("run.luge")["lost"] > 10**7


def test_damaged_block_is_told_of(store):
    data = bytearray(Path(recorded("", "work 100000")).read_bytes())
    packed = data.rindex(b"Chnk" + struct.pack("<I", 13))
    data[packed + struct.unpack_from("<I", data, packed + 8)[0] - 1] ^= 1
    Path("run.luge").write_bytes(data)
    assert "the calls in 1 block could not be read" in store.push("run.luge", status=1)


@pytest.mark.parametrize("options", ["profile", RING])
def test_following_goes_through_restarts_of_all_three(own_store, options):
    def await_calls(count):
        wait_until(lambda: own_store.calls("request") >= count)
        assert own_store.calls("request") == count

    with following(own_store.url, "run.luge") as pusher:
        wait_until(lambda: "waiting for it" in remarks())
        with running(options) as tell:
            tell("slow 30")
            await_calls(1)
            own_store.engine.kill()
            tell("work 10", "slow 31")
            wait_until(lambda: "trying again" in remarks())
            # The end of this run is read only after the next has taken its name.
            pusher.send_signal(signal.SIGSTOP)
            tell("work 100")
        with running(options) as tell:
            tell("work 1000")
            pusher.send_signal(signal.SIGCONT)
            own_store.engine.start()
            await_calls(1112)
            wait_until(lambda: "works again" in remarks())
            pusher.kill()
            tell("slow 32", "work 2000")
            with following(own_store.url, "run.luge") as second:
                await_calls(3113)
                tell("work 4000")
                stop(second)
    assert own_store.calls("request") == 7113
    assert slow_marks(own_store) == ([] if options == "profile"
                                     else ["slow 30", "slow 31", "slow 32"])


@pytest.mark.parametrize("options", ["profile", RING])
def test_following_goes_through_an_overlapping_restart(store, options):
    with running(options) as old, following(store.url, "run.luge") as pusher:
        old("work 1")
        wait_until(lambda: store.calls("request"))
        with running(options) as new:
            new("work 10")
            finish(old.child)
            stop(pusher)
            assert store.calls("request") == 11
            with following(store.url, "run.luge") as second:
                new("work 100")
                wait_until(lambda: store.calls("request") > 11)
                stop(second)
    assert store.calls("request") == 111


def test_runs_that_come_and_go_within_a_period_are_read_and_earlier_ones_are_not(store):
    recorded("profile", "work 10000")
    recorded("profile", "work 1")
    with following(store.url, "--every=1h", "run.luge") as pusher:
        wait_until(lambda: store.calls("request"))
        pusher.send_signal(signal.SIGSTOP)
        with running("profile") as tell:
            tell("work 10")
            tell.child.kill()
            tell.child.wait()
        recorded("profile", "work 100")
        recorded("profile", "work 1000")
        pusher.send_signal(signal.SIGCONT)
        stop(pusher)
    assert store.calls("request") == 1111


def test_store_that_lost_its_tables_is_filled_again(store):
    with running("profile") as tell, following(store.url, "run.luge") as pusher:
        tell("work 1")
        wait_until(lambda: store.calls("request") == 1)
        store.engine.ask(f"DROP DATABASE {store.database}")
        wait_until(lambda: tell("work 1") or store.calls("request") > 1)
        finish(tell.child)
        stop(pusher)
    assert comparable(store.report()) == comparable(report("run.luge"))


def test_long_outage_backs_off_stays_bounded_and_says_so(store):
    refusals = []
    is_down = False

    def respond(request):
        refusals.extend([request] * is_down)
        return (503, b"down") if is_down else forward(store.engine, request)

    with (listening(respond) as port, running("profile") as tell,
          following(f"clickhouse://127.0.0.1:{port}/{store.database}", "--every=10ms",
                    "run.luge") as pusher):
        wait_until(lambda: store.calls("work"))
        is_down = True
        wait_until(lambda: tell("work 1") or "waited too long" in remarks())
        is_down = False
        finish(tell.child)
        stop(pusher)
    assert len(refusals) < 15 and remarks().count("trying again") == 1
    assert 240 <= int(store.ask("SELECT count() FROM windows")) < 300
    assert comparable(store.report()) == comparable(report("run.luge"))


def test_store_that_comes_back_and_refuses_is_told_of(store):
    answers = []

    def respond(request):
        return answers.pop() if answers else forward(store.engine, request)

    with (listening(respond) as port, running("profile") as tell,
          following(f"clickhouse://127.0.0.1:{port}/{store.database}", "run.luge") as pusher):
        wait_until(lambda: tell("work 1") or store.calls("request") > 3)
        answers.extend([(401, b"who?"), (401, b"who?"), (503, b"down")])
        wait_until(lambda: tell("work 1") or "works again" in remarks())
        stop(pusher)
    assert (remarks().count("answered 503"), remarks().count("answered 401")) == (1, 1)


def test_hanging_call_is_sent_while_it_hangs_and_listed_once(store):
    def lengths():
        return store.ask("SELECT duration_ns FROM slow_calls WHERE state = 'running'").split()

    with running(f"{RING} control") as tell, following(store.url, "run.luge"):
        wait_until(lambda: store.calls("work"))
        tell("hang 0")
        wait_until(lambda: len(set(lengths())) > 1)
        tell.child.kill()
        tell.child.wait()
    assert store.ask("SELECT uniqExact(run, number) FROM slow_calls") == "1\n"


def test_slow_calls_that_left_the_list_are_told_of(store):
    with running("ring=64K max_size=1M when='request>1ns'") as tell:
        with following(store.url, "run.luge") as pusher:
            wait_until(lambda: store.calls("work"))
            pusher.send_signal(signal.SIGSTOP)
            tell("work 3000")
            pusher.send_signal(signal.SIGCONT)
            stop(pusher)
    told = [int(line.split()[2].replace(",", "")) for line in remarks().splitlines()
            if "left its list" in line]
    assert told and sum(told) + int(store.ask("SELECT uniqExact(number) FROM slow_calls")) == 3000


def test_more_slow_calls_than_can_wait_all_reach_a_store_that_is_up(store):
    labels = [f"--label=a{number}={'x' * 1000}" for number in range(20)]
    store.push(*labels, recorded("ring=1M when='request>1ns'", "work 4000"))
    assert store.ask("SELECT uniqExact(number) FROM slow_calls") == "4000\n"


def test_stopping_while_the_store_is_down_fails():
    with listening(lambda request: None) as port, running("profile"):
        with following(f"clickhouse://127.0.0.1:{port}", "run.luge") as pusher:
            wait_until(lambda: "trying again" in remarks())
            stop(pusher, status=1)
    assert "gave up" in remarks()
