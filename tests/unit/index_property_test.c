/* Seeking and dividing a packed trace changes no answer. The judge is one walk through every record
 * of the same trace, unpacked. */
#include "reader/index/stream.h"
#include "tests/unit/made_packed.h"
#include "tests/unit/stack_model.h"
#include "tests/unit/suite.h"

enum { SEEDS = 40, WINDOWS = 12 };

/* Mostly plain calls, so that the outlines are short enough to be kept. */
static void play_calmly(int seed)
{
	model_calm = 10 + 10 * (uint32_t)(seed % 5);
	play(seed, seed % 2);
}

static void pack_with_outlines(void)
{
	size_t outlined = 0;

	made_pack();
	for (size_t at = 0; at < made_packed.count; at++)
		outlined += made_packed.blocks[at].head.outline_words != 0;
	ck_assert_uint_gt(outlined, made_packed.count / 2);
}

struct digest {
	uint64_t hash;
	uint64_t calls;
};

static void digest_call(void *context, const struct trace_call *call, size_t depth)
{
	const uint64_t fields[] = { call->function, call->flags,         call->start_ns,
				    call->end_ns,   call->self_ns,       call->duration_ns,
				    depth,          *(uint64_t *)context };
	struct digest *digest = context;

	digest->hash = luge_packed_check(fields, sizeof fields);
	digest->calls++;
}

static struct digest digest_of(struct selection selection)
{
	struct walker *walker = made_open(selection);
	struct digest digest = { 0 };

	made_walk(walker, &(struct trace_visitor){ .context = &digest, .leave = digest_call });
	made_close(walker);
	return digest;
}

START_TEST(packed_trace_reads_back_as_the_model_ran)
{
	play_calmly(_i);
	made_pack();
	compare_with_model(_i % 2 == 0);
}
END_TEST

static struct selection any_window(void)
{
	const uint64_t from_ns = model.now / 1000 * pick(1000);

	return (struct selection){ .from_ns = from_ns,
				   .to_ns = from_ns + (model.now >> (2 + pick(8))) };
}

START_TEST(window_has_the_same_calls_as_without_an_index)
{
	struct selection windows[WINDOWS];
	struct digest expected[WINDOWS];

	play_calmly(_i);
	for (size_t at = 0; at < WINDOWS; at++) {
		windows[at] = any_window();
		expected[at] = digest_of(windows[at]);
	}
	pack_with_outlines();
	for (size_t at = 0; at < WINDOWS; at++) {
		const struct digest found = digest_of(windows[at]);

		ck_assert_uint_eq(found.calls, expected[at].calls);
		ck_assert_uint_eq(found.hash, expected[at].hash);
	}
}
END_TEST

/* With a glob, each call passes through the filter. Without one, most go round it. */
START_TEST(window_has_the_same_calls_as_with_every_function_chosen)
{
	const char *every[] = { "*" };

	play_calmly(_i);
	made_pack();
	for (size_t at = 0; at < WINDOWS; at++) {
		struct selection window = any_window();
		const struct digest found = digest_of(window);

		window.functions = (struct patterns){ .items = every, .count = 1 };

		const struct digest expected = digest_of(window);

		ck_assert_uint_eq(found.calls, expected.calls);
		ck_assert_uint_eq(found.hash, expected.hash);
	}
}
END_TEST

static void assert_same_stats(const struct stats *found, const struct stats *expected)
{
	ck_assert_uint_eq(found->function_count, expected->function_count);
	ck_assert_mem_eq(found->functions, expected->functions,
			 found->function_count * sizeof *found->functions);
	ck_assert_mem_eq(&found->totals, &expected->totals, sizeof found->totals);
	ck_assert_uint_eq(found->threads->open_depth, expected->threads->open_depth);
}

/* The order of the nodes does not matter. */
static uint64_t digest_of_tree(struct walker *walker)
{
	struct read_error error;
	struct tree *tree = tree_build(walker, ALL_THREADS, &error);
	uint64_t sum = 0;

	if (!tree)
		made_fail(&error);
	for (const struct tree_node *node = tree->nodes + 1; node < tree->nodes + tree->count;
	     node++) {
		const uint64_t fields[] = { node->function, node->depth,
					    node->calls,    node->self_ns,
					    node->total_ns, tree->nodes[node->parent].total_ns };

		sum += luge_packed_check(fields, sizeof fields);
	}
	tree_free(tree);
	return sum;
}

/* A signal's handler lies far below the code that it interrupts, on the same stack. */
static void play_handlers_that_jump_out(int seed)
{
	enum { WORK = 0x100000, BELOW = 3000 };

	pick_from_seed(seed);
	made_start();
	for (uint64_t ns = 1; ns < 1000000; ns += 10) {
		const bool is_interrupted = !pick(500);

		made_entry(ns, 1, WORK);
		if (!is_interrupted || pick(2))
			made_exit(ns + 1, 1, WORK);
		if (is_interrupted)
			made_entry(ns + 2, HANDLER, WORK - BELOW);
	}
	made_finish();
}

START_TEST(any_number_of_cpus_gives_the_same_sums)
{
	(_i % 5 ? play_calmly : play_handlers_that_jump_out)(_i);

	struct walker *whole = made_open((struct selection){ .from_ns = 0 });
	struct stats *expected = made_stats(whole);

	pack_with_outlines();
	for (size_t cpus = 2; cpus < 20; cpus += 1 + pick(8)) {
		struct walker *divided = made_open((struct selection){ .from_ns = 0 });

		divided->cpus = cpus;
		divided->least_bytes_each = 1;

		struct stats *found = made_stats(divided);

		assert_same_stats(found, expected);
		ck_assert_uint_eq(digest_of_tree(divided), digest_of_tree(whole));
		stats_free(found);
		made_close(divided);
	}
	stats_free(expected);
	made_close(whole);
}
END_TEST

static uint64_t entries_in(const struct luge_packed_chunk *head, uint64_t offset)
{
	static struct luge_unpacker unpacker;
	static uint32_t words[LUGE_PACKED_MOST_WORDS];
	uint64_t entries = 0;

	ck_assert_int_gt(pread(fileno(made.out->stream),
			       (char *)&unpacker + offsetof(struct luge_unpacker, head),
			       head->block.chunk.size, (off_t)offset),
			 0);
	ck_assert(luge_unpack(&unpacker, words));
	for (uint32_t at = 0; at < head->words; at += luge_record_words(words[at]))
		entries += (words[at] & 3) == LUGE_KIND_ENTRY;
	return entries;
}

START_TEST(damage_costs_only_its_block_and_is_noticed)
{
	play_calmly(_i);
	made_pack();

	const size_t victim = pick((uint32_t)made_packed.count);
	const struct luge_packed_chunk *head = &made_packed.blocks[victim].head;
	const uint64_t lost = entries_in(head, made_packed.blocks[victim].offset);
	const uint32_t body =
		(uint32_t)sizeof *head + head->outline_words * (uint32_t)sizeof(uint32_t);
	const uint32_t place =
		_i % 2 ? body + pick(head->block.chunk.size - body) : pick(sizeof *head);
	const off_t offset = (off_t)(made_packed.blocks[victim].offset + place);
	uint8_t byte;

	ck_assert_int_eq(pread(fileno(made.out->stream), &byte, 1, offset), 1);
	byte ^= 1 + pick(255);
	ck_assert_int_eq(pwrite(fileno(made.out->stream), &byte, 1, offset), 1);

	struct walker *walker = made_open((struct selection){ .from_ns = 0 });

	walker->cpus = 1 + pick(4);
	walker->least_bytes_each = 1;

	struct stats *stats = made_stats(walker);

	ck_assert_uint_eq(stats->calls, model.entry_count - lost);
	ck_assert(walker->trace->warning_count ||
		  file_damaged_blocks(walker->trace, walker->trace->files) == 1);
	stats_free(stats);
	made_close(walker);
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("properties");

	tcase_add_loop_test(tests, packed_trace_reads_back_as_the_model_ran, 0, SEEDS);
	tcase_add_loop_test(tests, window_has_the_same_calls_as_without_an_index, 0, SEEDS);
	tcase_add_loop_test(tests, window_has_the_same_calls_as_with_every_function_chosen, 0,
			    SEEDS);
	tcase_add_loop_test(tests, any_number_of_cpus_gives_the_same_sums, 0, SEEDS);
	tcase_add_loop_test(tests, damage_costs_only_its_block_and_is_noticed, 0, 3 * SEEDS);
	return run_suite("index properties", tests);
}
