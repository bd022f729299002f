#include "cli/commands/commands.h"
#include "cli/core/memory.h"
#include "cli/core/message.h"
#include "cli/core/text.h"
#include "cli/input/empty.h"
#include "cli/input/flags.h"
#include "cli/report/ranking.h"
#include "cli/report/report.h"
#include "cli/report/request.h"
#include "common/clones.h"
#include "common/units.h"
#include "reader/base/hash_map.h"
#include "reader/base/order.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { JSON = 1, LIMIT, BY, THRESHOLD };
enum { OLD, NEW, SIDES };
enum { SELF, TOTAL, CALLS, CPU, MEASURES };
enum { ROWS = 30 };

static const char *const measures[] = {
	[SELF] = "self", [TOTAL] = "total", [CALLS] = "calls", [CPU] = "cpu", NULL
};
static const char *const fields[] = {
	[SELF] = "self_ns", [TOTAL] = "total_ns", [CALLS] = "calls", [CPU] = "cpu_ns"
};

static const struct flag flags[] = {
	{ .id = BY,
	  .name = "by",
	  .value = "COLUMN",
	  .help = "compare self (default), cpu, total or calls" },
	{ .id = THRESHOLD,
	  .name = "threshold",
	  .value = "LIMIT",
	  .help = "exit with 1 if anything grew by more, such as 10% or 5ms" },
	{ .id = LIMIT,
	  .name = "limit",
	  .letter = 'n',
	  .value = "N",
	  .help = "this many rows; 0 for all" },
	{ .id = JSON, .name = "json", .help = "for programs: whole names, times in nanoseconds" },
	{ 0 },
};

/* All functions of one name. */
struct change {
	const char *name;
	bool throttled;
	bool is_coarse;
	uint64_t resolutions[MEASURES]; /* the coarser of the two sides; 0 if both are exact */
	uint64_t figures[SIDES][MEASURES];
	uint64_t of_parts[SIDES][MEASURES]; /* the calls and totals of those that gcc split off */
};

struct diff {
	size_t measure;
	size_t limit;
	bool is_json;
	const char *threshold;
	bool is_relative;
	uint64_t allowed; /* millionths, ns or calls */
	struct change whole;
	struct change *changes;
	size_t count;
	size_t capacity;
	struct hash_map by_name; /* an index into `changes`, plus one */
	struct pool pool;        /* of that map */
};

/* Compilers add suffixes such as .llvm.123 that differ from build to build. */
static size_t stable_length(const char *name)
{
	const char *suffix = strstr(name, " [clone .llvm.");

	suffix = suffix ? suffix : strstr(name, ".llvm.");
	return suffix ? (size_t)(suffix - name) : strlen(name);
}

/* A call that reaches a part may have been counted at the function's beginning, unless that was
 * inlined. So the larger figure stands, which counts nothing twice. */
static void settle_parts(struct diff *diff, int side)
{
	for (struct change *change = diff->changes; change < diff->changes + diff->count;
	     change++) {
		uint64_t *figures = change->figures[side];
		const uint64_t *of_parts = change->of_parts[side];

		figures[CALLS] = greatest(figures[CALLS], of_parts[CALLS]);
		if (of_parts[CALLS])
			figures[TOTAL] =
				greatest(greatest(figures[TOTAL], of_parts[TOTAL]), figures[SELF]);
	}
}

static void add_side(struct diff *diff, struct input *input, int side)
{
	const struct trace *trace = input->trace;
	struct stats *stats = input_check(input, stats_build(input->walker, &input->error));

	if (diff->measure == CPU)
		input_expect_waits(input, "--by cpu");
	if (!stats->function_count) {
		explain_empty(input);
		fail("%s has no calls to compare", trace->files->path);
	}
	for (const struct function_stats *row = stats->functions;
	     row < stats->functions + stats->function_count; row++) {
		const char *name = function_name(trace, row->function);
		const uint64_t key = hash_bytes(0, name, stable_length(name));

		if (!hash_map_get(&diff->by_name, key)) {
			diff->changes = reserve(diff->changes, &diff->capacity, diff->count + 1,
						sizeof *diff->changes);
			diff->changes[diff->count++].name = name;
			hash_map_set(&diff->pool, &diff->by_name, key, (uint32_t)diff->count);
		}

		struct change *change = &diff->changes[hash_map_get(&diff->by_name, key) - 1];
		const char *symbol = trace->functions[row->function].symbol;
		uint64_t *sums = luge_clone_of(symbol).kind == LUGE_CLONE_PART
					 ? change->of_parts[side]
					 : change->figures[side];

		change->throttled |= trace->functions[row->function].throttled;
		change->is_coarse |= (row->coarseness & CALL_COARSE) != 0;
		change->resolutions[SELF] = greatest(change->resolutions[SELF],
						     self_resolution(trace, row->coarseness));
		change->resolutions[TOTAL] = greatest(change->resolutions[TOTAL],
						      total_resolution(trace, row->coarseness));
		change->resolutions[CPU] = change->resolutions[SELF];
		change->figures[side][CPU] += row->self_ns - waits_ns(row->waits);
		diff->whole.figures[side][CPU] += row->self_ns - waits_ns(row->waits);
		change->figures[side][SELF] += row->self_ns;
		sums[TOTAL] += row->total_ns;
		sums[CALLS] += row->calls;
	}
	settle_parts(diff, side);
	diff->whole.figures[side][SELF] = diff->whole.figures[side][TOTAL] =
		stats->totals.traced_ns;
	diff->whole.figures[side][CALLS] = stats->calls;
	stats_free(stats);
}

static bool has_grown(const struct diff *diff, const struct change *change)
{
	return change->figures[NEW][diff->measure] > change->figures[OLD][diff->measure];
}

static uint64_t distance(const struct diff *diff, const struct change *change)
{
	const uint64_t old = change->figures[OLD][diff->measure];
	const uint64_t new = change->figures[NEW][diff->measure];

	return new > old ? new - old : old - new;
}

/* In percent, a growth below a hundredth of the whole run does not count: the times of small
 * functions differ several fold between any two runs. */
static bool exceeds(const struct diff *diff, const struct change *change)
{
	const uint64_t growth = has_grown(diff, change) ? distance(diff, change) : 0;

	if (!diff->threshold || !diff->is_relative)
		return diff->threshold && growth > diff->allowed;
	if (change != &diff->whole && diff->measure != CALLS &&
	    growth < diff->whole.figures[OLD][diff->measure] / 100)
		return false;
	return (double)growth * 1e6 >
	       (double)diff->allowed * (double)change->figures[OLD][diff->measure];
}

static void print_json_change(const struct diff *diff, const struct change *change)
{
	for (int measure = 0; measure < MEASURES; measure++)
		printf("\"old_%s\": %" PRIu64 ", \"new_%s\": %" PRIu64 ", ", fields[measure],
		       change->figures[OLD][measure], fields[measure],
		       change->figures[NEW][measure]);
	printf("\"over_threshold\": %s", exceeds(diff, change) ? "true" : "false");
}

static struct shown show(const struct diff *diff, const struct change *change, uint64_t figure)
{
	return diff->measure == CALLS
		       ? show_count(figure)
		       : show_coarse_duration(figure, change->resolutions[diff->measure]);
}

static void add_row(struct table *table, const struct diff *diff, const struct change *change)
{
	const uint64_t old = change->figures[OLD][diff->measure];
	const uint64_t new = change->figures[NEW][diff->measure];
	const char sign = new < old ? '-' : '+';
	struct row *row = table_add(table, change->name);
	const size_t size = sizeof row->cells->text;

	row->is_function = true;
	snprintf(row->cells[0].text, size, "%c%.30s", sign,
		 show(diff, change, distance(diff, change)).text);
	if (old && new)
		snprintf(row->cells[1].text, size, "%c%.30s", sign,
			 show_share(distance(diff, change), old).text);
	else if (old != new &&
		 !(change->figures[OLD][CALLS] && change->figures[NEW][CALLS] && change->is_coarse))
		snprintf(row->cells[1].text, size, "%s", new ? "new" : "gone");
	row->cells[2] = show(diff, change, old);
	row->cells[3] = show(diff, change, new);
	row->cells[4] = show_count(change->figures[OLD][CALLS]);
	row->cells[5] = show_count(change->figures[NEW][CALLS]);
	if (old != new)
		row->style = new > old ? STYLE_RED : STYLE_GREEN;
	row->mark = change->throttled ? THROTTLED_MARK : NULL;
}

static void print_table(const struct diff *diff, const struct ranking *ranks, size_t shown)
{
	static const char *const titles[MEASURES][SIDES] = { [SELF] = { "Old", "New" },
							     [TOTAL] = { "Old total", "New total" },
							     [CALLS] = { "Old", "New" },
							     [CPU] = { "Old cpu", "New cpu" } };
	const struct column columns[] = {
		{ "Change", 0 },
		{ "%", 0 },
		{ titles[diff->measure][OLD], 0 },
		{ titles[diff->measure][NEW], 0 },
		{ diff->measure == CALLS ? NULL : "Old calls", 1 },
		{ "New calls", 1 },
		{ 0 },
	};
	struct table table = { .columns = columns, .name_title = "Function" };
	bool any_throttled = false;
	uint64_t resolution = 0;

	add_row(&table, diff, &diff->whole);
	for (size_t at = 0; at < shown; at++) {
		add_row(&table, diff, &diff->changes[ranks[at].item]);
		resolution = greatest(resolution,
				      diff->changes[ranks[at].item].resolutions[diff->measure]);
		any_throttled |= diff->changes[ranks[at].item].throttled;
	}
	table_print(&table);
	note_limit(shown, diff->count, "function");
	if (resolution)
		note_coarse(resolution);
	if (any_throttled)
		print_note(THROTTLED_NOTE);
}

static void print_json(const struct diff *diff, const struct ranking *ranks, size_t shown)
{
	putchar('{');
	print_json_change(diff, &diff->whole);
	fputs(",\n\"functions\": [", stdout);
	for (size_t at = 0; at < shown; at++) {
		const struct change *change = &diff->changes[ranks[at].item];

		printf("%s\n  {\"name\": ", at ? "," : "");
		json_print_text(stdout, change->name);
		json_print_coarse(change->is_coarse);
		printf(", \"throttled\": %s, ", change->throttled ? "true" : "false");
		print_json_change(diff, change);
		putchar('}');
	}
	puts("]}");
}

static int conclude(const struct diff *diff)
{
	struct ranking *ranks = allocate(diff->count, sizeof *ranks);
	const struct change *worst = NULL;
	size_t over = 0;

	for (size_t at = 0; at < diff->count; at++)
		ranks[at] = (struct ranking){ distance(diff, &diff->changes[at]), at };
	rank(ranks, diff->count);
	progress_clear();
	(diff->is_json ? print_json : print_table)(
		diff, ranks, diff->count < diff->limit ? diff->count : diff->limit);
	for (size_t at = diff->count; at--;) {
		if (exceeds(diff, &diff->changes[ranks[at].item])) {
			worst = &diff->changes[ranks[at].item];
			over++;
		}
	}
	free(ranks);
	fflush(stdout);
	if (worst)
		remark("%zu function%s grew by more than %s, most of all %s", over, plural(over),
		       diff->threshold, worst->name);
	if (exceeds(diff, &diff->whole))
		remark("the whole run grew by more than %s", diff->threshold);
	return worst || exceeds(diff, &diff->whole) ? EXIT_FAILED : EXIT_DONE;
}

static void read_threshold(struct diff *diff)
{
	const char *text = diff->threshold;

	diff->is_relative = strchr(text, '%');
	if (diff->is_relative ? luge_parse_percent(text, &diff->allowed)
			      : (diff->measure == CALLS ? luge_parse_size
							: luge_parse_time)(text, &diff->allowed))
		return;
	fail_usage("--threshold needs a share such as 10%% or %s, not '%s'",
		   diff->measure == CALLS ? "a number of calls" : "a time such as 5ms", text);
}

/* With --store, OLD and NEW are labels. They can also be given as two --label of one name. */
static void take_sides(struct input *inputs, const struct words *operands)
{
	const bool is_stored = inputs->stored.url;

	if (is_stored && !operands->count &&
	    label_set_split(&inputs[OLD].stored.selection.labels,
			    &inputs[NEW].stored.selection.labels))
		return;
	if (operands->count != SIDES)
		fail_usage(is_stored ? "name two labels: luge diff --store URL build=OLD build=NEW"
				     : "name two traces: luge diff OLD NEW");
	for (int side = OLD; side < SIDES; side++) {
		struct label_set *labels = &inputs[side].stored.selection.labels;

		if (!is_stored) {
			input_take_flag(&inputs[side], ARG_OPERAND, operands->items[side]);
			continue;
		}
		label_set_add(labels, operands->items[side]);

		const struct label *added = &labels->items[labels->count - 1];

		if (label_set_find(labels, added->name) != added)
			fail_usage("'%s' is compared, so it cannot also be a --label", added->name);
	}
}

static int run(struct args *args)
{
	struct input inputs[SIDES] = { 0 };
	struct trap trap = { .handler = fail_with_error };
	struct diff diff = { .whole.name = "[all]" };
	struct words operands = { 0 };
	const char *value;

	for (int id; (id = args_next(args, &value));) {
		if (id == ARG_OPERAND)
			words_add(&operands, value);
		else if (input_take_flag(&inputs[OLD], id, value))
			input_take_flag(&inputs[NEW], id, value);
		if (id == BY) {
			request_choice("by", value, measures);
			diff.measure = place_in(measures, value);
		}
		diff.is_json |= id == JSON;
		diff.limit = id == LIMIT ? request_limit(value) : diff.limit;
		diff.threshold = id == THRESHOLD ? value : diff.threshold;
	}
	take_sides(inputs, &operands);
	free((void *)operands.items);
	if (diff.threshold)
		read_threshold(&diff);
	if (!diff.limit)
		diff.limit = diff.is_json || !terminal_width() ? SIZE_MAX : ROWS;

	input_open(&inputs[OLD]);
	input_open(&inputs[NEW]);
	pool_init(&diff.pool, &trap);
	add_side(&diff, &inputs[OLD], OLD);
	add_side(&diff, &inputs[NEW], NEW);

	const int status = conclude(&diff);

	free(diff.changes);
	pool_clear(&diff.pool);
	input_close(&inputs[OLD]);
	input_close(&inputs[NEW]);
	return status;
}

const struct command diff_command = {
	.name = "diff",
	.usage = "[OPTIONS] OLD NEW\n--store URL [OPTIONS] LABEL=OLD LABEL=NEW",
	.summary = "Show what got slower or faster between two traces",
	.details =
		"Functions are matched by name, and the largest changes come first. A threshold in "
		"percent\nignores a function whose growth is under 1% of the old run's time.",
	.flags = { flags, input_flags },
	.run = run,
};
