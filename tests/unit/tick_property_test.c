/* A model program runs under a model ticker. It knows the true times that its trace leaves out. */
#include "tests/unit/made_packed.h"
#include "tests/unit/pick.h"
#include "tests/unit/suite.h"
#include "tests/walk_rules.h"

#include <string.h>

enum { SEEDS = 24, PERIOD = 10000, REQUESTS = 30000, MOST_STALLS = 64, PAUSE = 100 };
/* Calls of the first read the clock in some runs, as those named by `when` do. */
enum { REQUEST = 1, TINY = 2, ORDINARY = 3 };

static struct {
	uint64_t now;
	uint64_t next_tick;
	uint64_t last_reading;
	uint32_t depth;
	uint32_t ids[8];
	bool times_requests;
	uint32_t stall_in;
	uint64_t period;
	bool pauses;
	uint64_t calls[FUNCTIONS + 1];
	uint64_t self_ns[FUNCTIONS + 1];
	uint64_t entries;
	size_t stall_count;
	struct stall {
		uint64_t entry;
		uint64_t ns;
	} stalls[MOST_STALLS];
} model;

static void work(uint64_t ns)
{
	model.self_ns[model.ids[model.depth]] += ns;
	model.now += ns;
}

static void store_pause(uint64_t ns)
{
	model.now += ns;
	writer_record(&made, luge_other_head(LUGE_RECORD_PAUSE, 4), model.now, &ns, sizeof ns);
}

static void store_event(enum luge_kind kind)
{
	const uint32_t id = model.ids[model.depth];
	const uint32_t position = 0x10000 - 64 * model.depth;

	if (model.now >= model.next_tick) {
		writer_record(&made, luge_other_head(LUGE_RECORD_TICK, 2), model.now, NULL, 0);
		model.last_reading = model.now;
		if (model.pauses && pick(2))
			store_pause(0);
	}
	while (model.next_tick <= model.now)
		model.next_tick += model.period - pick(model.period / 4);
	if (model.pauses && !pick(1000))
		store_pause(PAUSE);
	(kind == LUGE_KIND_ENTRY ? made_entry : made_exit)(model.now, id, position);
	if (id == REQUEST && model.times_requests)
		model.last_reading = model.now;
	else
		made.words[made.word_count - luge_record_words(kind) + 1] = LUGE_TIME_COARSE;
}

static void enter(uint32_t id)
{
	model.ids[++model.depth] = id;
	model.calls[id]++;
	model.entries++;
	store_event(LUGE_KIND_ENTRY);
}

static void leave(void)
{
	store_event(LUGE_KIND_EXIT);
	model.depth--;
}

static void call_tiny(void)
{
	enter(TINY);
	work(5);
	if (model.stall_in && !pick(model.stall_in) && model.stall_count < MOST_STALLS) {
		const struct stall stall = { model.entries, PERIOD + 1 + pick(20 * PERIOD) };

		model.stalls[model.stall_count++] = stall;
		work(stall.ns);
	}
	leave();
}

static void serve_request(void)
{
	enter(REQUEST);
	work(pick(200));
	for (uint32_t id = ORDINARY; id <= FUNCTIONS; id++) {
		enter(id);
		work(pick(10 * id * id));
		if (!pick(4))
			call_tiny();
		leave();
	}
	leave();
}

static void start(int seed)
{
	pick_from_seed(seed);
	memset(&model, 0, sizeof model);
	model.now = model.period = PERIOD;
	model.times_requests = seed % 2;
	made_start();
}

static struct walker *play(int seed, uint32_t stall_in)
{
	start(seed);
	model.stall_in = stall_in;
	for (int i = 0; i < (stall_in ? REQUESTS / 10 : 2 * REQUESTS); i++)
		serve_request();
	writer_finish(&made, (struct luge_file_header){ .resolution_ns = PERIOD });
	if (seed % 4 < 2)
		made_pack();
	return made_open((struct selection){ .from_ns = 0 });
}

START_TEST(counts_are_exact_and_self_times_are_fair_and_add_up)
{
	struct walker *walker = play(_i, 0);
	struct stats *stats = made_stats(walker);
	const double whole = (double)stats->totals.traced_ns;

	ck_assert_uint_eq(stats->function_count, FUNCTIONS);
	ck_assert_uint_eq(stats->totals.traced_ns, model.last_reading - PERIOD);
	for (size_t at = 0; at < stats->function_count; at++) {
		const struct function_stats *row = &stats->functions[at];
		const uint32_t id = made_id(walker, row->function);

		ck_assert_uint_eq(row->calls, model.calls[id]);
		ck_assert_uint_eq(row->unfinished, 0);
		ck_assert_int_eq(!(row->coarseness & CALL_COARSE),
				 id == REQUEST && model.times_requests);
		/* About 10,000 samples give a share to 0.5% of the whole. With exact requests, the
		 * last function in each gets 1.5% too much. */
		ck_assert_double_eq_tol((double)row->self_ns / whole,
					(double)model.self_ns[id] / whole, 0.03);
	}
	require_rules(walker);
	stats_free(stats);
	made_close(walker);
}
END_TEST

static void check_call(void *context, const struct trace_call *call, size_t depth)
{
	size_t *found = context;

	(void)depth;
	if (*found < model.stall_count && call->serial == model.stalls[*found].entry) {
		ck_assert_uint_ge(call->self_ns, model.stalls[*found].ns);
		ck_assert_uint_le(call->self_ns, model.stalls[*found].ns + 2 * PERIOD);
		++*found;
	} else if (call->self_ns > 2 * PERIOD) {
		ck_abort_msg("call %lu has a stall that was not its own",
			     (unsigned long)call->serial);
	}
}

START_TEST(stall_goes_to_the_very_call_that_had_it)
{
	struct walker *walker = play(_i, 100);
	size_t found = 0;

	made_walk(walker, &(struct trace_visitor){ .context = &found, .leave = check_call });
	ck_assert_uint_gt(found, 20);
	ck_assert_uint_eq(found, model.stall_count);
	made_close(walker);
}
END_TEST

static void store_reading(enum luge_record_type type, uint64_t blocked_ns, uint64_t sampled_ns)
{
	const uint64_t wait[] = { (uint64_t)LUGE_WAIT_BLOCKED << LUGE_WAIT_STATE_SHIFT | blocked_ns,
				  (uint64_t)LUGE_WAIT_SAMPLED << LUGE_WAIT_STATE_SHIFT |
					  sampled_ns };

	if (blocked_ns)
		writer_record(&made, luge_other_head(LUGE_RECORD_WAIT, 6), model.now, wait,
			      sizeof wait);
	writer_record(&made, luge_other_head(type, 2), model.now, NULL, 0);
}

/* The second wait asks for more than has run. */
START_TEST(wait_gives_the_sampled_function_its_due)
{
	const uint64_t asked[] = { 300, 5000 };

	start(0);
	model.next_tick = UINT64_MAX;
	store_reading(LUGE_RECORD_WAKE, 0, 0);
	enter(TINY);
	work(100);
	store_reading(LUGE_RECORD_TICK, 0, 0);
	leave();
	for (size_t at = 0; at < 2; at++) {
		call_tiny();
		enter(ORDINARY);
		work(995 + 5 * PERIOD);
		store_reading(LUGE_RECORD_WAKE, 5 * PERIOD, asked[at]);
		leave();
	}
	writer_finish(&made, (struct luge_file_header){ .resolution_ns = PERIOD });

	struct walker *walker = made_open((struct selection){ .from_ns = 0 });
	struct stats *stats = made_stats(walker);

	ck_assert_uint_eq(stats->functions[0].waits.blocked_ns, 10 * PERIOD);
	ck_assert_uint_eq(stats->functions[0].self_ns, 10 * PERIOD + 700);
	ck_assert_uint_eq(stats->functions[1].self_ns, 100 + 300 + 1000);
	stats_free(stats);
	made_close(walker);
}
END_TEST

static struct stats *stats_on(struct walker *walker, size_t cpus)
{
	walker->cpus = cpus;
	walker->least_bytes_each = 1;
	return made_stats(walker);
}

/* A part begins from the outlines, and here several blocks can pass with no tick. */
START_TEST(sums_are_the_same_wherever_the_reading_begins)
{
	start(_i);
	model.period = 300 * PERIOD;
	model.pauses = true;
	enter(FUNCTIONS);
	for (int i = 0; i < REQUESTS / 3; i++) {
		serve_request();
		for (uint32_t left = _i % 4 < 2 ? 0 : 20; left; left--) {
			work(100);
			call_tiny();
		}
	}
	leave();
	writer_finish(&made, (struct luge_file_header){ .resolution_ns = (uint32_t)model.period /
									 (_i % 8 < 4 ? 1 : 10) });
	made_pack();

	struct walker *walker = made_open((struct selection){ .from_ns = 0 });
	struct stats *expected = stats_on(walker, 1);
	struct stats *found = stats_on(walker, 16);

	ck_assert_uint_eq(found->function_count, expected->function_count);
	for (size_t at = 0; at < found->function_count; at++) {
		ck_assert_uint_eq(found->functions[at].self_ns, expected->functions[at].self_ns);
		ck_assert_uint_eq(found->functions[at].total_ns, expected->functions[at].total_ns);
	}
	stats_free(found);
	stats_free(expected);
	made_close(walker);
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("properties");

	tcase_add_loop_test(tests, counts_are_exact_and_self_times_are_fair_and_add_up, 0,
			    SEEDS / 3);
	tcase_add_loop_test(tests, stall_goes_to_the_very_call_that_had_it, 0, SEEDS);
	tcase_add_loop_test(tests, sums_are_the_same_wherever_the_reading_begins, 0, SEEDS / 3);
	tcase_add_test(tests, wait_gives_the_sampled_function_its_due);
	return run_suite("tick properties", tests);
}
