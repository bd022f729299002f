/* Made traces whose counters are slow, fast, drift, jump and step back. */
#include "reader/index/ids.h"
#include "tests/unit/made_trace.h"
#include "tests/unit/suite.h"

#include <string.h>
#include <unistd.h>

enum { MS = 1000000, SECOND = 1000 * MS, CALL_NS = 100 * MS, TOP = 0x70000000, MOST_CALLS = 64 };

static const struct luge_clock_pair START = { UINT64_C(5000) * SECOND, UINT64_C(700) * SECOND };

/* What the present process sees. */
static struct {
	double ticks;
	uint64_t ns;
	double ticks_per_ns;
} machine;

/* The true start of each call, in the order of the threads. */
static uint64_t starts[MOST_CALLS];
static size_t call_count;

static void pass(uint64_t ns)
{
	machine.ns += ns;
	machine.ticks += (double)ns * machine.ticks_per_ns;
}

static void jump(double ns)
{
	machine.ticks += ns * machine.ticks_per_ns;
}

static struct luge_clock_pair reading(void)
{
	return (struct luge_clock_pair){ (uint64_t)machine.ticks, machine.ns };
}

static void note_reading(void)
{
	struct luge_note_chunk note = { .chunk = { .type = LUGE_CHUNK_NOTE,
						   .process = made.block.chunk.process,
						   .time = reading() },
					.kind = LUGE_NOTE_CLOCK };

	writer_chunk(&made, &note.chunk, sizeof note, "", 1);
}

static void begin_block(void)
{
	writer_end_block(&made);
	made.block.chunk.time = reading();
	made.words[made.word_count++] = luge_other_head(LUGE_RECORD_PAD, 1);
	made.time_high = (uint32_t)(reading().ticks >> 32);
}

/* As in the runtime, a new high half takes a record and no reading. */
static void note_epoch(void)
{
	const uint32_t epoch[] = { (uint32_t)(reading().ticks >> 32), ID_BITS };

	made.time_high = epoch[0];
	writer_record(&made, luge_other_head(LUGE_RECORD_EPOCH, 4), reading().ticks, epoch,
		      sizeof epoch);
}

static void call(void)
{
	starts[call_count++] = machine.ns - START.ns;
	note_epoch();
	made_entry(reading().ticks, 1, TOP);
	pass(CALL_NS);
	note_epoch();
	made_exit(reading().ticks, 1, TOP);
	pass(MS);
}

static void begin_process(uint32_t number, double ticks_per_ns)
{
	writer_end_block(&made);
	made.block.chunk.process = number;
	made.block.thread = (struct luge_stream_info){ .stream = number, .pid = number };
	made.block.sequence = 0;
	machine.ticks_per_ns = ticks_per_ns;
	note_reading();
	pass(MS);
	begin_block();
}

static void set_up(void)
{
	made_start();
	machine.ticks = (double)START.ticks;
	machine.ns = START.ns;
	call_count = 0;
	begin_process(1, 3);
}

static struct walker *finish(void)
{
	const uint32_t source = LUGE_CLOCK_COUNTER;

	writer_finish(&made, (struct luge_file_header){ .start = START });
	ck_assert_int_eq(pwrite(fileno(made.out->stream), &source, sizeof source,
				offsetof(struct luge_file_header, clock_source)),
			 sizeof source);
	return made_open((struct selection){ 0 });
}

static void check_call(void *checked, const struct trace_call *call, size_t depth)
{
	(void)depth;
	ck_assert_double_eq_tol((double)call->start_ns, (double)starts[(*(size_t *)checked)++],
				5000);
	ck_assert_double_eq_tol((double)call->duration_ns, CALL_NS, 5000);
}

/* Returns the warnings about a step back. */
static size_t check_calls(void)
{
	struct walker *walker = finish();
	size_t checked = 0;
	size_t warnings = 0;
	struct read_error error;

	for (size_t thread = 0; thread < walker->trace->thread_count; thread++)
		ck_assert(trace_walk(
			walker, thread,
			&(struct trace_visitor){ .context = &checked, .leave = check_call }, NULL,
			&error));
	ck_assert_uint_eq(checked, call_count);
	for (size_t at = 0; at < walker->trace->warning_count; at++)
		warnings += strstr(walker->trace->warnings[at], "stepped back") != NULL;
	made_close(walker);
	return warnings;
}

START_TEST(each_process_has_its_own_rate)
{
	call();
	note_reading();
	machine.ticks *= 0.024;
	begin_process(2, 0.024 * 3);
	call();
	note_reading();
	ck_assert_uint_eq(check_calls(), 0);
}
END_TEST

START_TEST(a_long_suspend_changes_no_time_even_with_no_reading_near_it)
{
	call();
	jump(60.0 * SECOND);
	call();
	note_reading();
	ck_assert_uint_eq(check_calls(), 0);
}
END_TEST

START_TEST(suspends_of_any_length_change_no_time)
{
	static const double lengths[] = { 0.05 * SECOND, 2.0 * SECOND, 1e5 * SECOND, 9.0 * SECOND };

	for (size_t at = 0; at < sizeof lengths / sizeof *lengths; at++) {
		call();
		jump(lengths[at]);
		note_reading();
		call();
		begin_block();
	}
	call();
	ck_assert_uint_eq(check_calls(), 0);
}
END_TEST

START_TEST(a_process_that_begins_after_a_suspend_has_its_true_place)
{
	call();
	jump(60.0 * SECOND);
	begin_process(2, 3);
	call();
	ck_assert_uint_eq(check_calls(), 0);
}
END_TEST

START_TEST(a_process_in_a_time_namespace_has_its_true_place)
{
	const uint64_t offset = (uint64_t)((_i ? 3600 : -600) * (int64_t)SECOND);

	call();
	note_reading();
	machine.ns += offset;
	begin_process(2, 3);
	call();
	starts[1] -= offset;
	ck_assert_uint_eq(check_calls(), 0);
}
END_TEST

START_TEST(a_rate_that_changes_is_followed)
{
	static const double rates[] = { 3, 3.002, 2.9, 2, 3 };

	for (size_t at = 0; at < 3 * sizeof rates / sizeof *rates; at++) {
		machine.ticks_per_ns = rates[at / 3];
		call();
		pass(2 * (uint64_t)SECOND);
		note_reading();
	}
	ck_assert_uint_eq(check_calls(), 0);
}
END_TEST

START_TEST(a_counter_that_is_reset_draws_a_warning)
{
	call();
	note_reading();
	pass(MS);
	machine.ticks = SECOND;
	begin_block();
	call();
	note_reading();
	ck_assert_uint_eq(check_calls(), 1);
}
END_TEST

START_TEST(a_counter_that_steps_back_between_readings_draws_a_warning)
{
	call();
	pass(SECOND);
	jump(-0.5 * SECOND);
	begin_block();
	call();
	ck_assert_uint_eq(check_calls(), 1);
}
END_TEST

START_TEST(a_year_of_readings_takes_few_pieces)
{
	enum { MINUTES = 365 * 24 * 60, STEP = 5 };

	for (int minute = 0; minute < MINUTES; minute += STEP) {
		pass(UINT64_C(60) * STEP * SECOND);
		note_reading();
	}

	struct walker *walker = finish();
	const struct trace_clock *clock = thread_clock(walker->trace, 0);

	ck_assert_uint_le(clock->piece_count, 4100);
	ck_assert_double_eq_tol((double)clock_instant(clock, reading().ticks),
				(double)(machine.ns - START.ns), 5000);
	made_close(walker);
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("clock");

	tcase_add_checked_fixture(tests, set_up, NULL);
	tcase_add_test(tests, each_process_has_its_own_rate);
	tcase_add_test(tests, a_long_suspend_changes_no_time_even_with_no_reading_near_it);
	tcase_add_test(tests, suspends_of_any_length_change_no_time);
	tcase_add_test(tests, a_process_that_begins_after_a_suspend_has_its_true_place);
	tcase_add_loop_test(tests, a_process_in_a_time_namespace_has_its_true_place, 0, 2);
	tcase_add_test(tests, a_rate_that_changes_is_followed);
	tcase_add_test(tests, a_counter_that_is_reset_draws_a_warning);
	tcase_add_test(tests, a_counter_that_steps_back_between_readings_draws_a_warning);
	tcase_add_test(tests, a_year_of_readings_takes_few_pieces);
	return run_suite("clock", tests);
}
