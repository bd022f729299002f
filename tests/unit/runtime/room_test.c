/* store/room.h and incidents.h: what stays in a flight recorder's file, and that none of its room
 * is lost or given out twice, however its processes go. */
#include "tests/unit/runtime/fixture.h"

#include "runtime/store/incidents.h"
#include "runtime/store/members.h"
#include "runtime/store/room.h"
#include "runtime/store/slow_calls.h"
#include "runtime/store/sweep.h"

#include <signal.h>
#include <sys/wait.h>

enum { RING = 64 << 10, MAX_SIZE = 512 << 10, THRESHOLD = 1000, SEEDS = 4, TRIGGERS = 3 };
enum { WORKERS = 4, KILLS = 40, HELD = 3, RESERVED = 3, DAMAGED = 3 };

static struct luge_file file;
static struct luge_directory directory;
static struct luge_journal journal = { .directory = &directory };

static void set_up(void)
{
	prepare_runtime();
	enter_guard();
	open_trace(&file, MAX_SIZE);
	join_recorder(&journal, &file, RING);
}

static void tear_down(void)
{
	remove_trace(&file);
}

static struct luge_slow_call add_slow_call(uint32_t trigger, uint64_t length)
{
	const uint64_t now = luge_clock_ticks();
	struct luge_slow_call call = { .start_ticks = now - length,
				       .end_ticks = now,
				       .process = file.process,
				       .stream = luge_file_new_serial(&file),
				       .trigger = trigger };

	if (luge_slow_calls_add(&directory, &call, THRESHOLD))
		luge_sweep(&directory);
	return call;
}

/* Keeps a block that only this call wants, as if a ring were about to overwrite it. */
static enum luge_loss keep_block_of(const struct luge_slow_call *call)
{
	const struct luge_span_of_stream span = { call->end_ticks, call->end_ticks, call->stream,
						  1 };
	const struct luge_standing standing = { 0 };
	struct luge_room_request request = {
		LUGE_NEED_TO_KEEP, { .holds = LUGE_SEGMENT_KEPT, .block = span }, 1, { 0 }
	};
	const enum luge_loss loss = luge_room_take(&directory, &request);

	if (!loss) {
		luge_incident_hold(
			&directory,
			luge_incidents_wanting(&directory, &standing, file.process, span),
			luge_segment_row(&directory, request.rows[0]));
		luge_room_settle(&directory, request.rows[0], LUGE_KEPT);
	}
	return loss;
}

static uint32_t count_segments(enum luge_state state, uint32_t stream)
{
	uint32_t count = 0;

	for (struct luge_segment_search at = { 0 }; luge_segment_next(&directory, &at);)
		count += at.claim.state == state && (!stream || at.row->block.stream == stream);
	return count;
}

static uint64_t count_incidents(void)
{
	uint64_t count = 0;

	for (struct luge_incident_search at = { 0 }; luge_incident_next(&directory, &at);)
		count++;
	return count;
}

/* Returns the call whose blocks it holds. */
static struct luge_slow_call fill_file(void)
{
	const struct luge_slow_call call = add_slow_call(1, THRESHOLD);

	for (int i = 0; i < MAX_SIZE / 4096; i++)
		ck_assert_int_eq(keep_block_of(&call), LUGE_LOSS_NONE);
	return call;
}

static void assert_that_no_room_has_two_rows(void)
{
	for (struct luge_segment_search at = { 0 }; luge_segment_next(&directory, &at);)
		for (uint32_t i = 0; at.row->offset && i < at.index; i++)
			ck_assert_uint_ne(luge_segment_row(&directory, i)->offset, at.row->offset);
}

/* On odd seeds there is no rate limit, so only the room decides. */
START_TEST(latest_call_and_the_worst_of_each_trigger_always_have_history)
{
	uint64_t seed = (uint64_t)_i;
	struct luge_slow_call worst[TRIGGERS] = { 0 };

	if (_i % 2)
		directory.second = 0;
	for (int round = 1; round <= 300; round++) {
		const uint32_t trigger = random_below(&seed, TRIGGERS);
		const uint64_t length = (THRESHOLD + random_below(&seed, 1 << 20)) * 512ULL + round;
		const struct luge_slow_call call = add_slow_call(trigger + 1, length >> trigger);

		if (length >> trigger > worst[trigger].end_ticks - worst[trigger].start_ticks)
			worst[trigger] = call;
		for (uint32_t blocks = 1 + random_below(&seed, 30); blocks; blocks--)
			ck_assert_int_eq(keep_block_of(&call), LUGE_LOSS_NONE);
		ck_assert_uint_gt(count_segments(LUGE_KEPT, call.stream), 0);
		for (size_t i = 0; i < TRIGGERS; i++)
			ck_assert(!worst[i].number || count_segments(LUGE_KEPT, worst[i].stream));
		ck_assert_uint_eq(file.header->slow_calls, round);
		ck_assert_uint_eq(file.header->slow_skipped, round - count_incidents());
	}
	ck_assert_uint_le(file.header->end, MAX_SIZE);
}
END_TEST

/* As when a process is killed between freeing a segment and counting it. */
START_TEST(free_segments_that_were_not_counted_are_used_again)
{
	const struct luge_slow_call call = fill_file();
	const uint32_t kept = count_segments(LUGE_KEPT, 0);

	for (struct luge_segment_search at = { 0 }; luge_segment_next(&directory, &at);)
		if (at.claim.state == LUGE_KEPT)
			ck_assert(luge_segment_free(&directory, at.row, at.claim));
	directory.shared->free_segments = 0;
	for (uint32_t i = 0; i < kept; i++)
		ck_assert_int_eq(keep_block_of(&call), LUGE_LOSS_NONE);
	ck_assert_uint_eq(count_segments(LUGE_KEPT, 0), kept);
}
END_TEST

/* As when a process is killed after it has reserved room. Each row is added and then gets its
 * offset, and `_i` of those steps were done. */
START_TEST(room_that_was_reserved_gets_its_rows)
{
	const uint32_t first = luge_segment_count(&directory);
	uint64_t offset;

	ck_assert_int_eq(luge_file_reserve(&file, (size_t)RESERVED * directory.segment_size,
					   RESERVED, &directory.shared->short_end, &offset),
			 LUGE_LOSS_NONE);
	for (uint32_t step = 0; step < (uint32_t)_i; step++) {
		const uint32_t index = first + step / 2;

		luge_table_reach(&directory.tables[LUGE_TABLE_SEGMENTS], index);
		if (step % 2)
			luge_segment_row(&directory, index)->offset =
				offset + (uint64_t)(index - first) * directory.segment_size;
	}
	fill_file();
	for (uint32_t i = 0; i < RESERVED; i++) {
		const struct luge_segment_row *row = luge_segment_row(&directory, first + i);

		ck_assert_uint_eq(row->offset, offset + (uint64_t)i * directory.segment_size);
		ck_assert_int_eq(luge_claim_of(row).state, LUGE_KEPT);
	}
	assert_that_no_room_has_two_rows();
}
END_TEST

/* As when they come between the choice of a victim and its eviction. */
START_TEST(latest_and_worst_are_not_evicted)
{
	add_slow_call(1, 3ULL * THRESHOLD);
	add_slow_call(1, 2ULL * THRESHOLD);
	add_slow_call(1, THRESHOLD);
	for (struct luge_incident_search at = { 0 }; luge_incident_next(&directory, &at);)
		ck_assert_int_eq(luge_incident_evict(&directory, at.holder, 0),
				 at.holder.number == 2);
	ck_assert_uint_eq(count_incidents(), 2);
}
END_TEST

START_TEST(storm_keeps_the_nine_worst_and_the_latest)
{
	uint64_t lengths = 0;

	directory.second *= 1000;
	for (uint64_t i = 1; i <= 100; i++)
		add_slow_call(1, THRESHOLD + i * 37 % 101);
	for (struct luge_incident_search at = { 0 }; luge_incident_next(&directory, &at);)
		lengths += at.incident.call.end_ticks - at.incident.call.start_ticks - THRESHOLD;
	ck_assert_uint_eq(count_incidents(), LUGE_BURST);
	ck_assert_uint_eq(lengths, 9 * 96 + 100 * 37 % 101);
	ck_assert_uint_eq(directory.shared->told.displaced, 90);
}
END_TEST

/* Its segments say whose they are, over and over. It exits if one ever says otherwise. */
_Noreturn static void work_until_killed(uint64_t seed, int ready)
{
	uint32_t held[HELD];
	uint32_t owner;

	join_recorder(&journal, &file, RING);
	for (uint32_t round = 0;; round++) {
		struct luge_room_request request = { LUGE_NEED_TO_START,
						     { .holds = LUGE_SEGMENT_LIVE,
						       .head = { &file.process,
								 sizeof file.process } },
						     1,
						     { 0 } };
		const struct luge_slow_call call =
			add_slow_call(1, THRESHOLD + random_below(&seed, 99));

		keep_block_of(&call);
		if (round >= HELD) {
			struct luge_segment_row *row =
				luge_segment_row(&directory, held[round % HELD]);

			luge_file_read(&file, &owner, sizeof owner,
				       row->offset + sizeof(struct luge_segment_chunk));
			if (owner != file.process ||
			    !luge_segment_free(&directory, row, luge_claim_of(row)))
				_exit(DAMAGED);
		}
		while (luge_room_take(&directory, &request))
			request.count = 1;
		held[round % HELD] = request.rows[0];
		luge_room_settle(&directory, request.rows[0], LUGE_RING);
		if (!round && write(ready, "", 1) != 1)
			_exit(DAMAGED);
	}
}

static pid_t start_worker(uint64_t seed)
{
	int ready[2];
	char byte;

	ck_assert_int_eq(pipe(ready), 0);

	const pid_t child = fork();

	if (!child)
		work_until_killed(seed, ready[1]);
	close(ready[1]);
	ck_assert_int_eq(read(ready[0], &byte, 1), 1);
	close(ready[0]);
	return child;
}

static void kill_worker(pid_t worker)
{
	int status = 0;

	kill(worker, SIGKILL);
	ck_assert_int_eq(waitpid(worker, &status, 0), worker);
	ck_assert(WIFSIGNALED(status));
}

START_TEST(killed_processes_neither_share_a_segment_nor_lose_one)
{
	uint64_t seed = (uint64_t)_i;
	pid_t workers[WORKERS];

	for (size_t i = 0; i < WORKERS; i++)
		workers[i] = start_worker(seed + i);
	for (int i = 0; i < KILLS; i++) {
		pid_t *worker = &workers[random_below(&seed, WORKERS)];

		usleep(random_below(&seed, 3000));
		kill_worker(*worker);
		*worker = start_worker(seed);
	}
	for (size_t i = 0; i < WORKERS; i++)
		kill_worker(workers[i]);

	luge_members_make_survey_due(&directory);
	luge_members_survey(&directory);
	for (struct luge_segment_search at = { 0 }; luge_segment_next(&directory, &at);)
		if (at.claim.state == LUGE_DIED)
			luge_claim_change(at.row, at.claim, LUGE_RELEASED, at.claim.owner);
	for (struct luge_incident_search at = { 0 }; luge_incident_next(&directory, &at);)
		luge_incident_let_go(&directory, at.holder, 0, NULL);
	luge_sweep(&directory);
	ck_assert_uint_eq(count_segments(LUGE_FREE, 0), luge_segment_count(&directory) - 1);
	assert_that_no_room_has_two_rows();
}
END_TEST

/* As when two processes have both counted two deaths. */
START_TEST(latest_death_stays_however_often_one_is_released)
{
	for (uint64_t i = 0; i < 2; i++) {
		kill_worker(start_worker(i));
		luge_members_make_survey_due(&directory);
		luge_members_survey(&directory);
	}
	ck_assert_uint_eq(count_segments(LUGE_DIED, 0), 2);
	for (int i = 0; i < 2; i++) {
		luge_members_release(&directory, LUGE_DIED, 1);
		ck_assert_uint_eq(count_segments(LUGE_DIED, 0), 1);
	}
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("room");

	tcase_add_checked_fixture(tests, set_up, tear_down);
	tcase_add_loop_test(tests, latest_call_and_the_worst_of_each_trigger_always_have_history, 0,
			    SEEDS);
	tcase_add_test(tests, free_segments_that_were_not_counted_are_used_again);
	tcase_add_loop_test(tests, room_that_was_reserved_gets_its_rows, 0, 2 * RESERVED + 1);
	tcase_add_test(tests, latest_and_worst_are_not_evicted);
	tcase_add_test(tests, storm_keeps_the_nine_worst_and_the_latest);
	tcase_add_loop_test(tests, killed_processes_neither_share_a_segment_nor_lose_one, 0, SEEDS);
	tcase_add_test(tests, latest_death_stays_however_often_one_is_released);
	return run_suite("room", tests);
}
