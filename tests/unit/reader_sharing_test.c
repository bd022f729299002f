/* One open trace serves many walkers at once. The sanitize suite runs this under ThreadSanitizer.
 */
#include "tests/unit/sample_trace.h"
#include "tests/unit/suite.h"

#include <pthread.h>

enum { WORKERS = 4 };

struct worker {
	pthread_t thread;
	pthread_barrier_t *start;
	struct walker *walker;
	size_t first_operation;
	uint64_t hashes[OPERATIONS];
};

static void *run_operations(void *context)
{
	struct worker *worker = context;

	pthread_barrier_wait(worker->start);
	for (size_t done = 0; done < OPERATIONS; done++) {
		const size_t at = (worker->first_operation + done) % OPERATIONS;

		worker->hashes[at] = hash_of(operations[at], worker->walker);
	}
	return NULL;
}

/* Half of the workers race for the names, and half start elsewhere. In the trace with no profile,
 * every other one has a selection of its own. */
START_TEST(threads_that_share_a_trace_get_the_serial_results)
{
	const bool with_profile = _i;
	const struct sample sample = sample_write(MANY_ROUNDS);
	struct trace *trace = sample_trace(&sample, with_profile);
	struct worker workers[WORKERS];
	pthread_barrier_t start;

	ck_assert_int_eq(pthread_barrier_init(&start, NULL, WORKERS), 0);
	for (size_t at = 0; at < WORKERS; at++) {
		workers[at] =
			(struct worker){ .start = &start,
					 .walker = sample_walker(trace, !with_profile && at % 2),
					 .first_operation = at < WORKERS / 2 ? 0 : at };
		ck_assert_int_eq(
			pthread_create(&workers[at].thread, NULL, run_operations, &workers[at]), 0);
	}
	for (size_t at = 0; at < WORKERS; at++) {
		pthread_join(workers[at].thread, NULL);
		walker_destroy(workers[at].walker);
	}
	pthread_barrier_destroy(&start);
	trace_close(trace);
	for (size_t run = 0; run < OPERATIONS; run++) {
		const uint64_t serial[] = {
			hash_alone(operations[run], &sample, with_profile, false),
			hash_alone(operations[run], &sample, with_profile, !with_profile)
		};

		for (size_t at = 0; at < WORKERS; at++)
			ck_assert_uint_eq(workers[at].hashes[run], serial[at % 2]);
	}
}
END_TEST

/* Were it not so, equal hashes would prove little. */
START_TEST(the_sample_holds_what_it_is_meant_to)
{
	const struct sample sample = sample_write(MANY_ROUNDS);
	struct walker *walker = sample_walker(sample_trace(&sample, true), false);
	const struct trace *trace = walker->trace;
	const uint32_t own_main = FIRST_REAL_FUNCTION + OWN_MAIN - 1;
	struct stats *stats = made_stats(walker);
	struct source_line source;

	ck_assert_uint_eq(trace->thread_count, 5);
	ck_assert_uint_gt(trace->threads[0].stream->bytes, 1 << 20);
	ck_assert_uint_eq(walker->threads[0].unmatched_count, 1);
	ck_assert_uint_eq(stats->calls, 16 * MANY_ROUNDS + 2 + 2 + 1 + 7);
	ck_assert_str_eq(trace_name(trace, FIRST_REAL_FUNCTION + PARSE - 1), "app::parse");
	ck_assert_str_eq(trace_name(trace, own_main), "main");
	ck_assert(trace_source(trace, own_main, &source));
	if (HAS_SOURCE_LINES)
		ck_assert_ptr_nonnull(strstr(source.file, "reader_sharing_test.c"));
	stats_free(stats);
	made_close(walker);
	for (size_t run = 0; run < OPERATIONS; run++)
		if (operations[run] != hash_names && operations[run] != hash_event_count &&
		    operations[run] != hash_uncalled)
			ck_assert_uint_ne(hash_alone(operations[run], &sample, false, false),
					  hash_alone(operations[run], &sample, false, true));
}
END_TEST

struct nesting {
	uint64_t outer_hash;
	struct walker *inner;
	uint64_t inner_hashes[OPERATIONS];
	size_t calls;
	enum read_failure refusal;
};

static void run_inner(void *context, const struct trace_call *call, size_t depth)
{
	struct nesting *nesting = context;
	const size_t run = nesting->calls++ % OPERATIONS;

	mix_call(&nesting->outer_hash, call, depth);
	ck_assert_uint_eq(hash_of(operations[run], nesting->inner), nesting->inner_hashes[run]);
}

static uint64_t hash_first_thread(struct walker *walker)
{
	uint64_t hash = 0;

	made_walk(walker, &(struct trace_visitor){ .context = &hash, .leave = mix_call });
	return hash;
}

START_TEST(a_callback_can_run_queries_on_another_walker)
{
	const struct sample sample = sample_write(FEW_ROUNDS);
	struct walker *outer = sample_walker(sample_trace(&sample, false), false);
	struct nesting nesting = { .inner = sample_walker(outer->trace, _i) };

	for (size_t run = 0; run < OPERATIONS; run++)
		nesting.inner_hashes[run] = hash_alone(operations[run], &sample, false, _i);
	made_walk(outer, &(struct trace_visitor){ .context = &nesting, .leave = run_inner });
	ck_assert_uint_ge(nesting.calls, OPERATIONS);
	ck_assert_uint_eq(nesting.outer_hash, hash_first_thread(outer));
	walker_destroy(nesting.inner);
	made_close(outer);
}
END_TEST

static void try_inner(void *context, const struct trace_call *call, size_t depth)
{
	struct nesting *nesting = context;
	struct read_error error;

	mix_call(&nesting->outer_hash, call, depth);
	ck_assert_ptr_null(stats_build(nesting->inner, &error));
	nesting->refusal = error.kind;
}

START_TEST(a_busy_walker_refuses_a_query_and_walks_on)
{
	const struct sample sample = sample_write(FEW_ROUNDS);
	struct walker *walker = sample_walker(sample_trace(&sample, false), false);
	struct nesting nesting = { .inner = walker };

	made_walk(walker, &(struct trace_visitor){ .context = &nesting, .leave = try_inner });
	ck_assert_int_eq(nesting.refusal, READ_BUSY);
	ck_assert_uint_eq(nesting.outer_hash, hash_first_thread(walker));
	made_close(walker);
}
END_TEST

static void note_progress(void *last, enum progress_stage stage, uint64_t done, uint64_t total)
{
	ck_assert_int_eq(stage, PROGRESS_READING);
	ck_assert_uint_le(done, total);
	*(uint64_t *)last = done;
}

START_TEST(each_walker_reports_its_own_progress)
{
	const struct sample sample = sample_write(FEW_ROUNDS);
	struct trace *trace = sample_trace(&sample, false);
	struct walker *walkers[2];
	uint64_t done[2] = { 0 };
	struct read_error error;

	for (size_t at = 0; at < 2; at++)
		walkers[at] = walker_create(trace, &(struct selection){ 0 },
					    (struct progress){ note_progress, &done[at] }, &error);
	for (size_t at = 0; at < 2; at++) {
		ck_assert_uint_eq(done[at], 0);
		hash_first_thread(walkers[at]);
		ck_assert_uint_eq(done[at], trace->threads[0].stream->bytes);
		walker_destroy(walkers[at]);
	}
	trace_close(trace);
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("sharing");

	tcase_add_test(tests, the_sample_holds_what_it_is_meant_to);
	tcase_add_loop_test(tests, threads_that_share_a_trace_get_the_serial_results, 0, 2);
	tcase_add_loop_test(tests, a_callback_can_run_queries_on_another_walker, 0, 2);
	tcase_add_test(tests, a_busy_walker_refuses_a_query_and_walks_on);
	tcase_add_test(tests, each_walker_reports_its_own_progress);
	return run_suite("reader sharing", tests);
}
