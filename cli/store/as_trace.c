#include "cli/store/as_trace.h"

#include "cli/core/message.h"
#include "reader/base/hash_map.h"
#include "reader/base/order.h"
#include "reader/base/quantity.h"
#include "reader/index/trace.h"
#include "reader/index/writer.h"

#include <stdlib.h>
#include <string.h>

enum { PROCESS = 1, UNDESCRIBED_ID = 3, NODES_IN_CHUNK = 1 << 16 };

struct making {
	struct fetched *fetched;
	struct pool pool;
	struct writer writer;
	struct hash_map ids; /* the trace's, by the store's */
	uint8_t *flags;      /* by the trace's id */
	uint32_t *node_of;   /* by path; 0 until it has one */
	size_t *line;        /* paths that wait for their parents */
	struct luge_profile_node *nodes;
	size_t node_count;
	size_t node_capacity;
	uint64_t unnamed;
};

__attribute__((noreturn)) static void fail_to_write(const struct read_error *error)
{
	fail("%s", error->text);
}

static bool is_of_libc(const struct fetched_function *function)
{
	return !strcmp(function->module, LUGE_LIBC_MODULE);
}

/* The C library's calls must have the first ids. */
static int compare_modules(const struct fetched_function *a, const struct fetched_function *b)
{
	if (is_of_libc(a) != is_of_libc(b))
		return is_of_libc(b) - is_of_libc(a);

	const int by_path = strcmp(a->module, b->module);

	return by_path ? by_path : strcmp(a->module_build, b->module_build);
}

static int compare_functions(const void *left, const void *right)
{
	const struct fetched_function *a = left;
	const struct fetched_function *b = right;
	const int by_module = compare_modules(a, b);

	return by_module ? by_module : order_of(a->number, b->number);
}

static void read_build_id(struct luge_module_chunk *module, const char *hex)
{
	for (; hex[0] && hex[1] && module->build_id_size < sizeof module->build_id; hex += 2)
		module->build_id[module->build_id_size++] =
			(uint8_t)strtoul((const char[]){ hex[0], hex[1], '\0' }, NULL, 16);
}

static void write_module(struct making *making, size_t first, size_t count)
{
	const struct fetched_function *functions = making->fetched->functions + first;
	struct luge_module_chunk module = { .chunk.process = PROCESS,
					    .first_id = LUGE_ID_FIRST_LIBC + (uint32_t)first,
					    .count = (uint32_t)count };
	const char **texts = (const char **)pool_allocate(&making->pool, count + 1, sizeof *texts);
	uint64_t *addresses = pool_allocate(&making->pool, count, sizeof *addresses);

	texts[0] = functions->module;
	for (uint32_t at = 0; at < count; at++) {
		/* Without a name, the reader looks for the module's debug file. */
		texts[at + 1] = symbol_is_address(functions[at].symbol, functions[at].module,
						  functions[at].address)
					? ""
					: functions[at].symbol;
		addresses[at] = functions[at].address;
		hash_map_set(&making->pool, &making->ids, functions[at].id, module.first_id + at);
	}
	read_build_id(&module, functions->module_build);
	writer_module(&making->writer, module, texts, addresses);
}

static void write_modules(struct making *making)
{
	struct fetched_function *functions = making->fetched->functions;
	const size_t count = making->fetched->function_count;

	qsort(functions, count, sizeof *functions, compare_functions);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && !compare_modules(&functions[first], &functions[end]))
			end++;
		write_module(making, first, end - first);
	}
}

/* The reader caps the time of a node, so a longer one goes on in twins of it. */
static uint32_t add_node(struct making *making, struct luge_profile_node node)
{
	const size_t first = making->node_count;

	for (uint64_t left = node.self_ticks; left || making->node_count == first;) {
		node.self_ticks = least(left, LATEST_NS);
		left -= node.self_ticks;
		making->nodes = pool_reserve(&making->pool, making->nodes, &making->node_capacity,
					     making->node_count + 1, sizeof *making->nodes);
		making->nodes[making->node_count++] = node;
		node = (struct luge_profile_node){ .parent = node.parent, .id = node.id };
	}
	return (uint32_t)first;
}

static void add_wait(struct making *making, uint32_t parent, uint32_t id, uint64_t ns)
{
	if (ns)
		add_node(making, (struct luge_profile_node){
					 .parent = parent, .id = id, .self_ticks = ns });
}

static uint32_t trace_id_of(struct making *making, const struct fetched_path *path)
{
	if (path->is_named && path->function == FUNCTION_OTHER_PATHS)
		return 0;

	const uint32_t id = path->is_named ? hash_map_get(&making->ids, path->function) : 0;

	making->unnamed += !id && path->function != FUNCTION_UNKNOWN;
	return id ? id : UNDESCRIBED_ID;
}

static uint32_t add_path(struct making *making, const struct fetched_path *path, uint32_t parent)
{
	const uint64_t *figures = path->figures;
	const uint64_t blocked_ns = least(figures[FIGURE_BLOCKED_NS], figures[FIGURE_SELF_NS]);
	const uint64_t preempted_ns =
		least(figures[FIGURE_PREEMPTED_NS], figures[FIGURE_SELF_NS] - blocked_ns);
	const uint64_t unfinished =
		(int64_t)figures[FIGURE_UNFINISHED] > 0 ? figures[FIGURE_UNFINISHED] : 0;
	const uint32_t id = trace_id_of(making, path);
	const uint32_t node = add_node(
		making,
		(struct luge_profile_node){
			.parent = parent,
			.id = id,
			.calls = figures[FIGURE_CALLS],
			.exits = figures[FIGURE_CALLS] - least(unfinished, figures[FIGURE_CALLS]),
			.self_ticks = figures[FIGURE_SELF_NS] - blocked_ns - preempted_ns,
			.min_ticks = least(figures[FIGURE_MIN_NS], figures[FIGURE_MAX_NS]),
			.max_ticks = figures[FIGURE_MAX_NS] });

	making->flags[id] |= (uint8_t)figures[FIGURE_FLAGS];
	add_wait(making, node, LUGE_ID_BLOCKED, blocked_ns);
	add_wait(making, node, LUGE_ID_PREEMPTED, preempted_ns);
	return node;
}

/* Adds the path after those of its callers that have no node yet. */
static void add_with_callers(struct making *making, const struct fetched_path *path)
{
	const struct fetched *fetched = making->fetched;
	size_t count = 0;

	/* The mark ends a circle, which only rows that luge did not write can make. */
	for (; path && !making->node_of[path - fetched->paths];
	     path = fetched_path_of(fetched, path->parent)) {
		making->line[count++] = (size_t)(path - fetched->paths);
		making->node_of[path - fetched->paths] = UINT32_MAX;
	}

	uint32_t parent = path ? making->node_of[path - fetched->paths] : 0;

	for (parent = parent == UINT32_MAX ? 0 : parent; count--;)
		parent = making->node_of[making->line[count]] =
			add_path(making, &fetched->paths[making->line[count]], parent);
}

static void write_tree(struct making *making)
{
	const struct fetched *fetched = making->fetched;
	struct luge_profile_chunk part = {
		.chunk = { .type = LUGE_CHUNK_PROFILE, .process = PROCESS },
		.thread = { .stream = 1, .name = "all" },
		.threads = 1,
		.late_ticks = (uint32_t)least(fetched->totals[TOTAL_LATE_TICKS], UINT32_MAX),
		.longest_late_us =
			(uint32_t)least(fetched->totals[TOTAL_LONGEST_LATE_NS] / 1000, UINT32_MAX),
		.unplaced_ticks = fetched->totals[TOTAL_UNPLACED_NS],
		.estimated_ticks = fetched->totals[TOTAL_ESTIMATED_NS],
	};

	add_node(making, (struct luge_profile_node){ 0 });
	/* The windows also hold the paths that ran only before the period. */
	for (const struct fetched_path *path = fetched->paths;
	     path < fetched->paths + fetched->path_count; path++)
		if (!fetched->runs_begun_earlier || path->figures[FIGURE_CALLS] ||
		    path->figures[FIGURE_SELF_NS])
			add_with_callers(making, path);
	for (; part.first_node < making->node_count; part.first_node += part.count) {
		part.count = (uint32_t)least(making->node_count - part.first_node, NODES_IN_CHUNK);
		writer_chunk(&making->writer, &part.chunk, sizeof part,
			     making->nodes + part.first_node, part.count * sizeof *making->nodes);
	}
}

static void write_switch(struct making *making, enum path_flag flag, enum luge_switch_state state)
{
	const size_t count = making->fetched->function_count;
	struct luge_switch_chunk change = {
		.chunk = { .type = LUGE_CHUNK_SWITCH, .process = PROCESS }, .state = state
	};
	uint32_t *ids = pool_allocate(&making->pool, count, sizeof *ids);

	for (uint32_t id = LUGE_ID_FIRST_LIBC; id < LUGE_ID_FIRST_LIBC + count; id++)
		if (making->flags[id] & flag)
			ids[change.count++] = id;
	if (change.count)
		writer_chunk(&making->writer, &change.chunk, sizeof change, ids,
			     change.count * sizeof *ids);
}

static void write_warning(struct making *making, const char *text)
{
	struct luge_note_chunk note = { .chunk = { .type = LUGE_CHUNK_NOTE, .process = PROCESS },
					.kind = LUGE_NOTE_WARNING };

	writer_chunk(&making->writer, &note.chunk, sizeof note, text, strlen(text) + 1);
}

static void write_warnings(struct making *making)
{
	const struct fetched *fetched = making->fetched;
	const uint64_t missed = fetched->totals[TOTAL_BLOCKS_MISSED];
	struct pool *pool = &making->pool;

	if (missed)
		write_warning(
			making,
			pool_format(pool,
				    "rings overwrote about %s of their blocks before those were "
				    "pushed, so counts and times are partial",
				    show_share(missed, missed + fetched->totals[TOTAL_BLOCKS_READ])
					    .text));
	if (fetched->runs_with_waits && fetched->runs_with_waits < fetched->runs)
		write_warning(
			making,
			pool_format(
				pool,
				"%s of the runs had no waits, so their waiting counts as running",
				show_count(fetched->runs - fetched->runs_with_waits).text));
	if (fetched->runs_begun_earlier)
		write_warning(making,
			      "a function's shortest and longest call may be from before --from");
	if (making->unnamed)
		write_warning(making, pool_format(pool,
						  "the store lacks the names of %s call path%s, "
						  "which count as [unknown]",
						  show_count(making->unnamed).text,
						  plural(making->unnamed)));
}

static void write_all(struct making *making)
{
	const struct fetched *fetched = making->fetched;
	struct luge_process_chunk process = { .chunk = { .type = LUGE_CHUNK_PROCESS,
							 .process = PROCESS } };
	struct pool *pool = &making->pool;

	making->flags = pool_allocate(pool, LUGE_ID_FIRST_LIBC + fetched->function_count, 1);
	making->node_of = pool_allocate(pool, fetched->path_count, sizeof *making->node_of);
	making->line = pool_allocate(pool, fetched->path_count, sizeof *making->line);
	writer_chunk(&making->writer, &process.chunk, sizeof process, "\0", 2);
	write_modules(making);
	write_tree(making);
	write_switch(making, PATH_COARSE, LUGE_SWITCH_COARSE);
	write_switch(making, PATH_THROTTLED, LUGE_SWITCH_THROTTLED);
	write_warnings(making);
	writer_finish(&making->writer,
		      (struct luge_file_header){
			      .flags = LUGE_FILE_PROFILE |
				       (fetched->runs_with_waits ? LUGE_FILE_WAITS : 0),
			      .start_unix_ns = fetched->totals[TOTAL_STARTED_NS],
			      .lost = fetched->totals[TOTAL_LOST],
			      .event_cost_ps = (uint32_t)fetched->totals[TOTAL_EVENT_COST_PS],
			      .resolution_ns = (uint32_t)fetched->totals[TOTAL_RESOLUTION_NS] });
}

FILE *fetched_as_trace(struct fetched *fetched)
{
	struct trap trap = { .handler = fail_to_write };
	struct making making = { .fetched = fetched };

	pool_init(&making.pool, &trap);
	making.writer.out = scratch_open(&making.pool);
	write_all(&making);

	FILE *file = scratch_keep(making.writer.out);

	pool_clear(&making.pool);
	return file;
}
