/* Whatever fails, the reader returns an error, keeps nothing, and works again afterwards. The build
 * has the linker send the reader's allocations through the wrappers below. */
#include "tests/unit/sample_trace.h"
#include "tests/unit/suite.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

static struct {
	long countdown; /* the allocation that takes it to 0 fails; 0 for none */
	bool has_failed;
	long live_blocks;
} memory;

static bool must_fail(void)
{
	const bool fails = memory.countdown == 1;

	if (memory.countdown)
		memory.countdown--;
	memory.has_failed |= fails;
	return fails;
}

static void *count_block(void *block)
{
	memory.live_blocks += block != NULL;
	return block;
}

void *__real_calloc(size_t count, size_t size), *__wrap_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t size), *__wrap_realloc(void *block, size_t size);
void *__real_malloc(size_t size), *__wrap_malloc(size_t size);
char *__real_strdup(const char *text), *__wrap_strdup(const char *text);
void __real_free(void *block), __wrap_free(void *block);

void *__wrap_calloc(size_t count, size_t size)
{
	return must_fail() ? NULL : count_block(__real_calloc(count, size));
}

void *__wrap_realloc(void *block, size_t size)
{
	if (!block)
		return __wrap_malloc(size);
	return must_fail() ? NULL : __real_realloc(block, size);
}

void *__wrap_malloc(size_t size)
{
	return must_fail() ? NULL : count_block(__real_malloc(size));
}

char *__wrap_strdup(const char *text)
{
	return must_fail() ? NULL : count_block(__real_strdup(text));
}

void __wrap_free(void *block)
{
	memory.live_blocks -= block != NULL;
	__real_free(block);
}

static void fail_allocation(long number)
{
	memory.countdown = number;
	memory.has_failed = false;
}

/* Requires an error if and only if the allocation was reached, and returns whether it was. */
static bool check_outcome(bool is_done, const struct read_error *error)
{
	memory.countdown = 0;
	ck_assert(is_done != memory.has_failed);
	if (!is_done) {
		ck_assert_int_eq(error->kind, READ_NO_MEMORY);
		ck_assert_str_eq(error->text, "out of memory");
	}
	return memory.has_failed;
}

struct resources {
	long blocks;
	int descriptors;
};

static struct resources resources_held(void)
{
	struct resources held = { memory.live_blocks, 0 };

	for (int descriptor = 0; descriptor < 64; descriptor++)
		held.descriptors += fcntl(descriptor, F_GETFD) >= 0;
	return held;
}

/* check's own assertions may allocate, so they come after the count. */
static void require_resources(struct resources before)
{
	const struct resources now = resources_held();

	ck_assert_int_eq(now.blocks, before.blocks);
	ck_assert_int_eq(now.descriptors, before.descriptors);
}

START_TEST(opening_fails_cleanly_at_every_allocation)
{
	const struct sample sample = sample_write(FEW_ROUNDS);

	for (size_t at = 0; _i && at < 3; at++)
		made_lock(sample.paths[at]);

	const struct resources before = resources_held();
	long number = 0;

	for (bool has_failed = true; has_failed;) {
		struct read_error error;

		fail_allocation(++number);

		struct trace *trace = sample_open(&sample, true, &error);
		struct walker *walker = trace ? walker_create(trace, &(struct selection){ 0 },
							      (struct progress){ 0 }, &error)
					      : NULL;

		has_failed = check_outcome(walker, &error);
		walker_destroy(walker);
		trace_close(trace);
		require_resources(before);
	}
	ck_assert_int_gt(number, 50);
}
END_TEST

static void fail_every_allocation(operation *run, uint32_t rounds, bool is_narrowed)
{
	const struct sample sample = sample_write(rounds);
	const uint64_t expected = hash_alone(run, &sample, !is_narrowed, is_narrowed);
	const struct resources before = resources_held();
	long number = 0;

	for (bool has_failed = true; has_failed;) {
		struct walker *walker =
			sample_walker(sample_trace(&sample, !is_narrowed), is_narrowed);
		struct read_error error;
		uint64_t hash = 0;

		fail_allocation(++number);
		has_failed = check_outcome(run(walker, &hash, &error), &error);
		ck_assert_uint_eq(has_failed ? hash_of(run, walker) : hash, expected);
		made_close(walker);
		require_resources(before);
	}
	ck_assert_int_gt(number, 1);
}

START_TEST(an_operation_fails_cleanly_at_every_allocation_and_then_works)
{
	fail_every_allocation(operations[_i / 2], FEW_ROUNDS, _i % 2);
}
END_TEST

START_TEST(so_does_a_speculative_walk_that_is_retried)
{
	fail_every_allocation(hash_tree, MANY_ROUNDS, false);
}
END_TEST

START_TEST(repeated_operations_take_no_more_memory)
{
	const struct sample sample = sample_write(FEW_ROUNDS);
	struct walker *walker = sample_walker(sample_trace(&sample, true), false);

	hash_of(operations[_i], walker);

	const struct resources before = resources_held();

	hash_of(operations[_i], walker);
	require_resources(before);
	made_close(walker);
}
END_TEST

static void require_scratch_errors(const struct sample *sample, struct walker *walker,
				   const char *cause)
{
	const struct resources before = resources_held();
	struct read_error errors[2];
	struct rlimit limit;

	/* check writes to a file of its own, so it must not run under the limit. */
	getrlimit(RLIMIT_FSIZE, &limit);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 16, limit.rlim_max });

	const bool is_done =
		sample_open(sample, false, &errors[0]) || heap_build(walker, NULL, &errors[1]);

	setrlimit(RLIMIT_FSIZE, &limit);
	ck_assert(!is_done);
	for (size_t at = 0; at < 2; at++) {
		ck_assert_int_eq(errors[at].kind, READ_NO_SCRATCH);
		ck_assert_ptr_nonnull(strstr(errors[at].text, cause));
	}
	require_resources(before);
}

START_TEST(a_scratch_file_that_cannot_be_written_is_an_error)
{
	const struct sample sample = sample_write(FEW_ROUNDS);
	struct walker *walker = sample_walker(sample_trace(&sample, false), false);
	const uint64_t expected = hash_of(hash_heap, walker);

	signal(SIGXFSZ, SIG_IGN);
	require_scratch_errors(&sample, walker, "File too large");
	ck_assert_uint_eq(hash_of(hash_heap, walker), expected);
	setenv("TMPDIR", "/dev/null", 1);
	require_scratch_errors(&sample, walker, "in /dev/null: Not a directory");
	made_close(walker);
}
END_TEST

START_TEST(a_selector_that_cannot_apply_is_an_error)
{
	const struct sample sample = sample_write(FEW_ROUNDS);
	struct trace *trace = sample_trace(&sample, true);
	const struct resources before = resources_held();
	struct read_error error;

	ck_assert_ptr_null(walker_create(trace, &(struct selection){ .to_ns = 1 },
					 (struct progress){ 0 }, &error));
	ck_assert_int_eq(error.kind, READ_BAD_SELECTION);
	require_resources(before);
	trace_close(trace);
}
END_TEST

START_TEST(a_bad_file_closes_those_before_it)
{
	struct sample sample = sample_write(FEW_ROUNDS);
	const struct resources before = resources_held();
	struct read_error error;

	sample.paths[2] = (struct made_path){ "/dev/null" };
	ck_assert_ptr_null(sample_open(&sample, true, &error));
	ck_assert_int_eq(error.kind, READ_BAD_FILE);
	ck_assert_str_eq(error.text, "/dev/null is a device, not a trace");
	require_resources(before);
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("failure");

	tcase_add_loop_test(tests, opening_fails_cleanly_at_every_allocation, 0, 2);
	tcase_add_loop_test(tests, an_operation_fails_cleanly_at_every_allocation_and_then_works, 0,
			    2 * OPERATIONS);
	tcase_add_test(tests, so_does_a_speculative_walk_that_is_retried);
	tcase_add_loop_test(tests, repeated_operations_take_no_more_memory, 0, OPERATIONS);
	tcase_add_test(tests, a_scratch_file_that_cannot_be_written_is_an_error);
	tcase_add_test(tests, a_selector_that_cannot_apply_is_an_error);
	tcase_add_test(tests, a_bad_file_closes_those_before_it);
	return run_suite("reader failure", tests);
}
