/* pprof's Profile message: one sample for each call path, holding what the path itself took. */
#include "cli/core/memory.h"
#include "cli/core/output.h"
#include "cli/export/deflate.h"
#include "cli/export/export.h"

#include <stdlib.h>

/* Field numbers, by message. */
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE = 2,
	PROFILE_MAPPING = 3,
	PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5,
	PROFILE_STRING = 6,
	PROFILE_TIME = 9,
	PROFILE_DURATION = 10,
	PROFILE_PERIOD_TYPE = 11,
	PROFILE_PERIOD = 12,
	PROFILE_COMMENT = 13,
	PROFILE_DEFAULT_TYPE = 14,
};
enum { TYPE_NAME = 1, TYPE_UNIT = 2 };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES = 2 };
enum { MAPPING_ID = 1, MAPPING_FILE = 5, MAPPING_BUILD_ID = 6, MAPPING_HAS_FUNCTIONS = 7 };
enum { LOCATION_ID = 1, LOCATION_MAPPING = 2, LOCATION_LINE = 4 };
enum { LINE_FUNCTION = 1, LINE_NUMBER = 2 };
enum {
	FUNCTION_ID = 1,
	FUNCTION_NAME = 2,
	FUNCTION_SYMBOL = 3,
	FUNCTION_FILE = 4,
	FUNCTION_LINE = 5,
};

/* A larger profile becomes several gzip members, which read as one. */
enum { BATCH_SIZE = 16 << 20 };

struct pprof {
	FILE *out;
	const struct paths *paths;
	struct labels labels;
	enum weight first_weight; /* samples hold those from this one to `last_weight` */
	enum weight last_weight;
	enum weight default_weight;
	bool has_calls; /* ahead of those */
	struct buffer message;
	uint64_t string_count;
	uint32_t *ids; /* by label: of its function and its location, or 0 until they are written */
	uint32_t id_count;
};

static void flush(struct pprof *pprof)
{
	struct buffer compressed = { 0 };
	const struct buffer *written = buffer_deflate(&compressed, &pprof->message, WRAP_GZIP)
					       ? &compressed
					       : &pprof->message;

	fwrite(written->bytes, 1, written->size, pprof->out);
	output_check(pprof->out);
	buffer_free(&compressed);
	pprof->message.size = 0;
}

/* Fields may come in any order, so the table of strings grows between the others. */
static uint64_t add_string(struct pprof *pprof, const char *text)
{
	put_text(&pprof->message, PROFILE_STRING, text);
	return pprof->string_count++;
}

static void add_type(struct pprof *pprof, unsigned field, const char *name, const char *unit)
{
	struct buffer *out = &pprof->message;
	const uint64_t name_index = add_string(pprof, name);
	const uint64_t unit_index = add_string(pprof, unit);
	const size_t type = open_field(out, field);

	put_number(out, TYPE_NAME, name_index);
	put_number(out, TYPE_UNIT, unit_index);
	close_field(out, type);
}

static void add_mapping(struct pprof *pprof, const struct trace_module *module, uint64_t id)
{
	struct buffer *out = &pprof->message;
	char hex[2 * sizeof module->build_id + 1] = "";

	for (size_t at = 0; at < module->build_id_size && at < sizeof module->build_id; at++)
		snprintf(hex + 2 * at, 3, "%02x", module->build_id[at]);

	const uint64_t path = add_string(pprof, module->path);
	const uint64_t build_id = add_string(pprof, hex);
	const size_t mapping = open_field(out, PROFILE_MAPPING);

	put_number(out, MAPPING_ID, id);
	put_number(out, MAPPING_FILE, path);
	put_number(out, MAPPING_BUILD_ID, build_id);
	put_number(out, MAPPING_HAS_FUNCTIONS, true);
	close_field(out, mapping);
}

static void add_function(struct pprof *pprof, uint32_t label)
{
	struct buffer *out = &pprof->message;
	const struct trace *trace = pprof->labels.trace;
	const bool is_real = label >= FIRST_REAL_FUNCTION && label < trace->function_count;
	const uint32_t id = pprof->ids[label] = ++pprof->id_count;
	const struct source_line source = label_source(trace, label);
	const uint64_t name = add_string(pprof, label_text(&pprof->labels, label));
	const uint64_t symbol = is_real ? add_string(pprof, trace->functions[label].symbol) : 0;
	const uint64_t file = source.file ? add_string(pprof, source.file) : 0;
	const size_t function = open_field(out, PROFILE_FUNCTION);

	put_number(out, FUNCTION_ID, id);
	put_number(out, FUNCTION_NAME, name);
	put_number(out, FUNCTION_SYMBOL, symbol);
	put_number(out, FUNCTION_FILE, file);
	put_number(out, FUNCTION_LINE, source.line);
	close_field(out, function);

	const size_t location = open_field(out, PROFILE_LOCATION);

	put_number(out, LOCATION_ID, id);
	if (is_real && *trace_module_name(trace, label))
		put_number(out, LOCATION_MAPPING, trace->functions[label].module + 1);

	const size_t place = open_field(out, LOCATION_LINE);

	put_number(out, LINE_FUNCTION, id);
	put_number(out, LINE_NUMBER, source.line);
	close_field(out, place);
	close_field(out, location);
}

static void add_sample(struct pprof *pprof, uint32_t node)
{
	struct buffer *out = &pprof->message;
	const bool is_time = pprof->first_weight == WEIGHT_TIME;
	uint32_t labels[TREE_MAX_DEPTH];

	if (!is_time && !path_weight(pprof->paths, node, WEIGHT_ALLOCATIONS))
		return;

	const size_t length = path_labels(pprof->paths, node, labels);

	for (size_t at = 0; at < length; at++)
		if (!pprof->ids[labels[at]])
			add_function(pprof, labels[at]);

	const size_t sample = open_field(out, PROFILE_SAMPLE);
	const size_t locations = open_field(out, SAMPLE_LOCATIONS);

	for (size_t at = length; at--;)
		put_varint(out, pprof->ids[labels[at]]);
	close_field(out, locations);

	const size_t values = open_field(out, SAMPLE_VALUES);

	if (pprof->has_calls)
		put_varint(out, pprof->paths->tree.nodes[node].calls);
	for (enum weight weight = pprof->first_weight; weight <= pprof->last_weight; weight++)
		put_varint(out, path_weight(pprof->paths, node, weight));
	close_field(out, values);
	close_field(out, sample);
}

static void add_heading(struct pprof *pprof, uint64_t start_ns)
{
	struct buffer *out = &pprof->message;
	const struct trace *trace = pprof->labels.trace;

	add_string(pprof, "");
	if (pprof->has_calls)
		add_type(pprof, PROFILE_SAMPLE_TYPE, "calls", "count");
	for (enum weight weight = pprof->first_weight; weight <= pprof->last_weight; weight++)
		add_type(pprof, PROFILE_SAMPLE_TYPE, weight_kinds[weight].pprof_name,
			 weight_kinds[weight].unit);
	put_number(out, PROFILE_DEFAULT_TYPE,
		   add_string(pprof, weight_kinds[pprof->default_weight].pprof_name));
	put_number(out, PROFILE_TIME, start_ns);
	for (size_t at = 0; at < trace->module_count; at++)
		if (*trace->modules[at].name)
			add_mapping(pprof, &trace->modules[at], at + 1);
}

static void add_comments(struct pprof *pprof)
{
	struct buffer *out = &pprof->message;
	const struct trace *trace = pprof->labels.trace;
	char *title = trace_title(trace);

	put_number(out, PROFILE_COMMENT, add_string(pprof, title));
	for (size_t at = 0; at < trace->warning_count; at++)
		put_number(out, PROFILE_COMMENT, add_string(pprof, trace->warnings[at]));
	if (pprof->paths->tree.has_coarse) {
		char *caveat = coarse_caveat(trace);

		put_number(out, PROFILE_COMMENT, add_string(pprof, caveat));
		free(caveat);
	}
	free(title);
}

static struct pprof pprof_start(const struct paths *paths, enum weight weight)
{
	const bool has_cpu = weight == WEIGHT_CPU || !paths->trace->lacks_waits;
	const enum weight last_time = has_cpu ? WEIGHT_CPU : WEIGHT_TIME;

	return (struct pprof){ .paths = paths,
			       .labels = { .trace = paths->trace },
			       .first_weight = weight_is_time(weight) ? WEIGHT_TIME : weight,
			       .last_weight =
				       weight_is_time(weight) ? last_time : WEIGHT_LIVE_COUNT,
			       .default_weight = weight,
			       .ids = allocate(label_count(paths->trace), sizeof(uint32_t)) };
}

void export_pprof(FILE *out, const struct paths *paths, enum weight weight)
{
	struct pprof pprof = pprof_start(paths, weight);

	pprof.out = out;
	pprof.has_calls = weight_is_time(weight);
	add_heading(&pprof, paths->trace->files[0].start_unix_ns);
	add_comments(&pprof);
	for (uint32_t node = 1; node < paths->tree.count; node++) {
		if (pprof.message.size >= BATCH_SIZE)
			flush(&pprof);
		add_sample(&pprof, node);
	}
	flush(&pprof);
	buffer_free(&pprof.message);
	labels_free(&pprof.labels);
	free(pprof.ids);
}

struct buffer pprof_of_window(const struct paths *paths, uint64_t start_ns, uint64_t duration_ns)
{
	struct pprof pprof = pprof_start(paths, WEIGHT_TIME);

	add_heading(&pprof, start_ns);
	put_number(&pprof.message, PROFILE_DURATION, duration_ns);
	add_type(&pprof, PROFILE_PERIOD_TYPE, weight_kinds[WEIGHT_TIME].pprof_name,
		 weight_kinds[WEIGHT_TIME].unit);
	put_number(&pprof.message, PROFILE_PERIOD, 1);
	for (uint32_t node = 1; node < paths->tree.count; node++)
		add_sample(&pprof, node);
	labels_free(&pprof.labels);
	free(pprof.ids);
	return pprof.message;
}
