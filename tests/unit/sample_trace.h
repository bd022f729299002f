/* Traces that take the reader through all its parts, and each of its operations as a function that
 * boils the result down to a hash. */
#ifndef LUGE_TESTS_UNIT_SAMPLE_TRACE_H
#define LUGE_TESTS_UNIT_SAMPLE_TRACE_H

#include "reader/base/hash_map.h"
#include "reader/index/debug_file.h"
#include "reader/index/lines.h"
#include "reader/index/names.h"
#include "reader/queries/event_count.h"
#include "reader/queries/heap.h"
#include "reader/queries/path_sums.h"
#include "reader/queries/relatives.h"
#include "reader/queries/slow_calls.h"
#include "reader/queries/uncalled.h"
#include "tests/unit/made_trace.h"

#include <string.h>

enum { TOP = 0x70000000, COROUTINE_TOP = 0x20000000 };
/* Ids. The last is the test's own main(), which only its binary can name. */
enum { SERVE = 1, PARSE, LEAF, YIELD, THROTTLED, OWN_MAIN };
/* So many rounds make a thread large enough to be walked speculatively. */
enum { FEW_ROUNDS = 3, MANY_ROUNDS = 300 };

struct sample {
	struct made_path paths[3]; /* events, an XRay log, a profile */
};

static inline void sample_module(void)
{
	static const char *const texts[] = {
		"/sample",  "serve",           "_ZN3app5parse17h0123456789abcdefE",
		"_Z4leafv", "_Z5yieldIQQQEvv", /* only its start can be read */
		"throttled"
	};

	writer_module(
		&made,
		(struct luge_module_chunk){ .chunk.process = 1, .first_id = 1, .count = THROTTLED },
		texts, NULL);
}

static inline void sample_own_module(void)
{
	char *path = realpath("/proc/self/exe", NULL);
	const char *problem;
	struct binary_file *file = binary_load(made_pool(), path, &problem);
	struct luge_module_chunk module = { .chunk.process = 1,
					    .first_id = OWN_MAIN,
					    .count = 1,
					    .build_id_size = (uint32_t)file->binary.build_id_size };
	uint64_t address = 0;

	ck_assert(!problem && module.build_id_size);
	memcpy(module.build_id, file->binary.build_id, module.build_id_size);
	for (size_t at = 0; at < file->function_count; at++)
		if (!strcmp(file->functions[at].name, "main"))
			address = file->functions[at].address;
	writer_module(&made, module, (const char *[]){ path, "" }, &address);
	pool_free(file);
	free(path);
}

static inline void sample_process(uint32_t number, uint32_t forked_from)
{
	static const char texts[] = "host\0alloc\0/bin/sample\0two words";
	struct luge_process_chunk process = { .chunk = { .type = LUGE_CHUNK_PROCESS,
							 .process = number },
					      .pid = number,
					      .forked_from = forked_from,
					      .inherited_ids = OWN_MAIN + 1 };

	writer_chunk(&made, &process.chunk, sizeof process, texts, sizeof texts);
}

static inline void sample_thread(uint32_t process, uint32_t tid)
{
	writer_end_block(&made);
	made.block.chunk.process = process;
	made.block.thread = (struct luge_stream_info){ .stream = tid, .pid = process, .tid = tid };
	made.block.sequence = 0;
}

/* A mark, an allocation, a coroutine that is resumed, and an unwinding. Takes under 100 ns. */
static inline void sample_round(uint64_t ns, uint32_t round)
{
	const uint32_t mark[] = { sizeof round, round };
	const uint32_t allocation[] = { 0x1000 + 16 * round, 0, 8 + round % 100, 0, TOP - 192 };

	made_entry(ns, SERVE, TOP - 64);
	made_entry(ns + 2, PARSE, TOP - 128);
	writer_record(&made, luge_other_head(LUGE_RECORD_MARK, 4), ns + 3, mark, sizeof mark);
	writer_record(&made, luge_other_head(LUGE_RECORD_ALLOC, 7), ns + 4, allocation,
		      sizeof allocation);
	made_leaf(ns + 5, LEAF, TOP - 192);
	if (round)
		made_exit(ns + 8, YIELD, COROUTINE_TOP);
	made_entry(ns + 10, YIELD, COROUTINE_TOP);
	made_exit(ns + 20, PARSE, TOP - 128);
	made_pause(ns + 25, 3);
	/* A long record of an unknown type adds bulk that is quick to read. */
	writer_record(&made, 1000 << 8 | 63 << 2, ns + 27, NULL, 0);
	for (uint32_t depth = 0; depth < 12; depth++)
		made_entry(ns + 30 + depth, LEAF, TOP - 128 - 64 * depth);
	made_exit(ns + 50 + round % 47, SERVE, TOP - 64);
}

/* One that began in a gap, and one with no events. */
static inline void sample_slow_calls(uint64_t end)
{
	const struct luge_slow_call rows[] = {
		{ 1, 1160, end, .process = 1, .stream = 3, .pid = 1, .tid = 3, .id = SERVE },
		{ 2, 500, end, .process = 9, .names = 1, .pid = 9, .tid = 2, .id = SERVE },
	};

	made_table(LUGE_TABLE_SLOW_CALLS, rows, 2);
}

static inline void sample_events(uint32_t rounds)
{
	const uint64_t end = 1000 + 100 * (uint64_t)rounds;

	made_start_empty();
	sample_process(1, 0);
	sample_process(2, 1);
	sample_module();
	sample_own_module();
	made.block.live = 1;
	for (uint32_t round = 0; round < rounds; round++)
		sample_round(1000 + 100 * (uint64_t)round, round);
	made_exit(end, OWN_MAIN, TOP);

	/* It frees what the first thread allocated, and has a gap in its history. */
	sample_thread(1, 3);
	made.block.live = 0;
	made_entry(900, PARSE, TOP);
	writer_record(&made, luge_other_head(LUGE_RECORD_FREE, 4), 1150, &(uint64_t){ 0x1000 }, 8);
	writer_end_block(&made);
	made.block.sequence++;
	made_leaf(1200, LEAF, TOP - 64);
	made_exit(end, SERVE, TOP);

	sample_thread(2, 2);
	made_entry(1100, THROTTLED, TOP - 64);
	made_switch(1110, THROTTLED, LUGE_SWITCH_THROTTLED);
	made_exit(1190, OWN_MAIN, TOP);
	made_entry(1195, SERVE, TOP);
	sample_slow_calls(end);
	writer_finish(&made, (struct luge_file_header){ .flags = LUGE_FILE_ALLOC | LUGE_FILE_BUDGET,
							.lost = 1 });
}

/* A basic log with one call: the header, an entry and an exit. */
static inline void sample_xray_log(void)
{
	static const uint32_t words[][8] = { { 3, 0, 1000000000 },
					     { 0, 7, 1000, 0, 9, 9 },
					     { 1 << 24, 7, 1500, 0, 9, 9 } };

	made_start_empty();
	scratch_write(made.out, words, sizeof words);
	scratch_flush(made.out);
}

static inline void sample_profile(void)
{
	static const struct luge_profile_node nodes[] = {
		{ 0 },
		{ .parent = 0, .id = SERVE, .calls = 2, .exits = 1, .self_ticks = 70 },
		{ .parent = 1, .id = LEAF, .calls = 5, .exits = 5, .self_ticks = 30 },
	};
	struct luge_profile_chunk profile = { .chunk = { .type = LUGE_CHUNK_PROFILE, .process = 1 },
					      .thread = { .stream = 1, .pid = 1, .tid = 1 },
					      .count = sizeof nodes / sizeof *nodes,
					      .current = 1 };

	made_start_empty();
	sample_module();
	writer_chunk(&made, &profile.chunk, sizeof profile, nodes, sizeof nodes);
	made_finish();
}

static inline struct sample sample_write(uint32_t rounds)
{
	struct sample sample;

	sample_events(rounds);
	sample.paths[0] = made_path(made.out);
	sample_xray_log();
	sample.paths[1] = made_path(made.out);
	sample_profile();
	sample.paths[2] = made_path(made.out);
	return sample;
}

/* Only without the profile can it be selected from by time. */
static inline struct trace *sample_open(const struct sample *sample, bool with_profile,
					struct read_error *error)
{
	const char *const paths[] = { sample->paths[0].text, sample->paths[1].text,
				      sample->paths[2].text };

	return trace_open(&(struct trace_files){ .paths = paths, .count = 2 + with_profile },
			  error);
}

/* Uses every selector. */
static inline struct selection sample_narrowing(void)
{
	static const char *const threads[] = { "1", "2" };
	static const char *const functions[] = { "serve", "main" };

	return (struct selection){ .threads = { threads, 2 },
				   .functions = { functions, 2 },
				   .from_ns = 1035,
				   .to_ns = 20000,
				   .min_duration_ns = 10 };
}

#define MIX(hash, ...)                                                    \
	(*(hash) = hash_bytes(*(hash), (const uint64_t[]){ __VA_ARGS__ }, \
			      sizeof((const uint64_t[]){ __VA_ARGS__ })))

static inline void mix_text(uint64_t *hash, const char *text)
{
	*hash = hash_bytes(*hash, text, text ? strlen(text) : 0);
}

static inline void mix_call(void *hash, const struct trace_call *call, size_t depth)
{
	MIX((uint64_t *)hash, call->function, call->flags, call->serial, call->start_ns,
	    call->end_ns, call->self_ns, depth);
}

static inline void mix_point(void *hash, const struct trace_point *point, size_t depth)
{
	MIX((uint64_t *)hash, point->kind, point->ns, point->value,
	    hash_bytes(0, point->bytes, point->size), depth);
}

static inline void mix_tree(uint64_t *hash, const struct tree *tree)
{
	for (const struct tree_node *node = tree->nodes; node < tree->nodes + tree->count; node++)
		MIX(hash, node->function, node->parent, node->next_sibling, node->calls,
		    node->total_ns);
}

/* Mixes its result into `*hash`. Returns false, with `*error` set, if the reader failed. */
typedef bool operation(struct walker *walker, uint64_t *hash, struct read_error *error);

static inline bool hash_walks(struct walker *walker, uint64_t *hash, struct read_error *error)
{
	const struct trace_visitor visitor = { .context = hash,
					       .leave = mix_call,
					       .point = mix_point };
	struct walk_totals totals;

	for (size_t thread = 0; thread < walker->trace->thread_count; thread++) {
		if (!trace_walk(walker, thread, &visitor, &totals, error))
			return false;
		MIX(hash, totals.events, totals.traced_ns);
	}
	return true;
}

static inline bool hash_stats(struct walker *walker, uint64_t *hash, struct read_error *error)
{
	struct stats *stats = stats_build(walker, error);

	if (!stats)
		return false;
	for (const struct function_stats *row = stats->functions;
	     row < stats->functions + stats->function_count; row++)
		MIX(hash, row->function, row->calls, row->unfinished, row->self_ns, row->total_ns,
		    row->p99_ns);
	stats_free(stats);
	return true;
}

static inline bool hash_tree(struct walker *walker, uint64_t *hash, struct read_error *error)
{
	struct tree *tree = tree_build(walker, ALL_THREADS, error);

	if (!tree)
		return false;
	mix_tree(hash, tree);
	tree_free(tree);
	return true;
}

/* It is only for walkers that select everything. */
static inline bool hash_path_sums(struct walker *walker, uint64_t *hash, struct read_error *error)
{
	const size_t count = selection_narrows(&walker->selection) ? 0 : 2;
	const struct summed_thread threads[] = { { .thread = 0 },
						 { .thread = walker->trace->thread_count - 1 } };
	struct path_sums *sums = path_sums_build(walker, threads, count, error);

	if (!sums)
		return false;
	mix_tree(hash, &sums->tree);
	MIX(hash, sums->blocks_read, sums->extremes[sums->tree.count - 1].max_ns);
	path_sums_free(sums);
	return true;
}

static inline bool hash_heap(struct walker *walker, uint64_t *hash, struct read_error *error)
{
	struct heap *heap = heap_build(walker, NULL, error);

	if (!heap)
		return false;
	mix_tree(hash, &heap->tree);
	MIX(hash, heap->total.bytes, heap->total.live_bytes, heap->peak_bytes);
	heap_free(heap);
	return true;
}

static inline bool hash_slow_calls(struct walker *walker, uint64_t *hash, struct read_error *error)
{
	struct slow_calls *slow = slow_calls_find(walker, "serve", 3, error);

	if (!slow)
		return false;
	for (const struct slow_call *call = slow->calls; call < slow->calls + slow->count; call++) {
		mix_tree(hash, &call->tree);
		MIX(hash, call->call.start_ns, call->mark_count, call->other_count);
	}
	slow_calls_free(slow);
	return true;
}

static inline bool hash_callees(struct walker *walker, uint64_t *hash, struct read_error *error)
{
	struct relative *callees = relatives_find(walker, "serve", CALLEES_OF, error);

	if (!callees)
		return false;
	for (size_t at = 0; at < walker->trace->function_count; at++)
		MIX(hash, callees[at].calls, callees[at].total_ns);
	relatives_free(callees);
	return true;
}

static inline bool hash_event_count(struct walker *walker, uint64_t *hash, struct read_error *error)
{
	struct event_count count;

	if (!events_count(walker, &count, error))
		return false;
	MIX(hash, count.kept, count.cost_ns, count.threads);
	return true;
}

static inline bool hash_uncalled(struct walker *walker, uint64_t *hash, struct read_error *error)
{
	struct uncalled *uncalled = uncalled_inspect(walker, "absent", NULL, error);

	if (!uncalled)
		return false;
	MIX(hash, uncalled->lacks_dwarf, !uncalled->inlined_into, !uncalled->sledless_in);
	uncalled_free(uncalled);
	return true;
}

static inline bool hash_names(struct walker *walker, uint64_t *hash, struct read_error *error)
{
	for (uint32_t function = 0; function < walker->trace->function_count; function++) {
		const char *name = trace_name(walker->trace, function);
		struct source_line source;

		if (!name || !trace_source(walker->trace, function, &source)) {
			read_error_set(error, READ_NO_MEMORY, OUT_OF_MEMORY);
			return false;
		}
		mix_text(hash, name);
		mix_text(hash, source.file);
		MIX(hash, source.line);
	}
	return true;
}

static operation *const operations[] = { hash_names,    hash_walks,       hash_stats,
					 hash_tree,     hash_heap,        hash_slow_calls,
					 hash_callees,  hash_event_count, hash_uncalled,
					 hash_path_sums };

enum { OPERATIONS = sizeof operations / sizeof *operations };

static inline struct walker *sample_walker(const struct trace *trace, bool is_narrowed)
{
	const struct selection selection =
		is_narrowed ? sample_narrowing() : (struct selection){ 0 };
	struct read_error error;
	struct walker *walker = walker_create(trace, &selection, (struct progress){ 0 }, &error);

	if (!walker)
		made_fail(&error);
	return walker;
}

static inline struct trace *sample_trace(const struct sample *sample, bool with_profile)
{
	struct read_error error;
	struct trace *trace = sample_open(sample, with_profile, &error);

	if (!trace)
		made_fail(&error);
	return trace;
}

static inline uint64_t hash_of(operation *run, struct walker *walker)
{
	struct read_error error;
	uint64_t hash = 0;

	if (!run(walker, &hash, &error))
		made_fail(&error);
	return hash;
}

/* The operation's hash when it is the only one on its trace and its walker. */
static inline uint64_t hash_alone(operation *run, const struct sample *sample, bool with_profile,
				  bool is_narrowed)
{
	struct walker *walker = sample_walker(sample_trace(sample, with_profile), is_narrowed);
	const uint64_t hash = hash_of(run, walker);

	made_close(walker);
	return hash;
}

#endif
