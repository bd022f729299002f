#include "cli/push/sources.h"

#include "cli/core/memory.h"
#include "cli/store/tables.h"
#include "common/format.h"
#include "reader/index/ids.h"

#include <stdlib.h>
#include <string.h>

uint64_t run_id_of(const struct trace *trace)
{
	return id_of_number(id_of_number(0, trace->files->start_unix_ns),
			    trace->files->start_ticks);
}

char *module_build_text(const struct trace_module *module)
{
	struct buffer hex = { 0 };

	for (size_t at = 0; at < module->build_id_size; at++)
		buffer_print(&hex, "%02x", module->build_id[at]);
	return buffer_text(&hex);
}

/* The program itself, unless only libraries of it are traced. Module 0 if there is none. */
static const struct trace_module *first_module(const struct trace *trace,
					       const struct process_ids *ids)
{
	struct id_range first = { .first_id = UINT32_MAX };

	for (int left = MOST_GENERATIONS; ids && left; ids = ids->forked_from, left--)
		for (size_t at = 0; at < ids->range_count; at++)
			if (ids->ranges[at].first_id < first.first_id &&
			    !trace->modules[ids->ranges[at].module].is_libc)
				first = ids->ranges[at];
	return &trace->modules[first.module];
}

static struct source describe(const struct trace *trace, const struct trace_process *process,
			      const struct label_set *given)
{
	char *build = module_build_text(first_module(trace, process->ids));
	const char *const recorded[OWN_LABELS] = { process->host, process->name, build };
	struct source source = { .id = run_id_of(trace),
				 .given = given,
				 .process_name = process->name };

	for (int own = 0; own < OWN_LABELS; own++) {
		const struct label *label = label_set_find(given, own_label_names[own]);

		source.id = id_of_text(source.id, recorded[own]);
		source.own[own] = format_text("%s", label ? label->value : recorded[own]);
	}
	free(build);
	return source;
}

/* A flight recorder can use the room of a process's modules again before that of its events. Those
 * would then seem to be of another build, and be counted anew. */
static bool has_lost_names(const struct trace *trace, size_t thread)
{
	return trace->files->flags & LUGE_FILE_RING &&
	       first_module(trace, trace->processes[trace->threads[thread].process].ids) ==
		       trace->modules;
}

static void source_free(struct source *source)
{
	for (int own = 0; own < OWN_LABELS; own++)
		free(source->own[own]);
	free(source->threads);
}

struct sources sources_list(const struct trace *trace, const struct label_set *given)
{
	struct sources sources = { .of_process = allocate(trace->process_count,
							  sizeof *sources.of_process) };
	size_t capacity = 0;

	for (size_t process = 0; process < trace->process_count; process++) {
		struct source source = describe(trace, &trace->processes[process], given);
		size_t at = 0;

		while (at < sources.count && sources.items[at].id != source.id)
			at++;
		sources.of_process[process] = at;
		if (at < sources.count) {
			source_free(&source);
			continue;
		}
		sources.items = reserve(sources.items, &capacity, at + 1, sizeof source);
		sources.items[sources.count++] = source;
	}
	for (size_t thread = 0; sources.count && thread < trace->thread_count; thread++) {
		if (has_lost_names(trace, thread))
			continue;

		struct source *source =
			&sources.items[sources.of_process[trace->threads[thread].process]];

		source->threads = reserve(source->threads, &source->thread_capacity,
					  source->thread_count + 1, sizeof *source->threads);
		source->threads[source->thread_count++] = thread;
	}
	return sources;
}

const struct source *source_of_call(const struct sources *sources, const struct trace *trace,
				    const struct listed_call *call)
{
	if (call->thread != NO_THREAD)
		return &sources->items[sources->of_process[trace->threads[call->thread].process]];
	for (size_t at = 0; at < sources->count; at++)
		if (!strcmp(sources->items[at].process_name, call->process_name))
			return &sources->items[at];
	return sources->items;
}

void source_put_labels(struct buffer *row, const struct source *source)
{
	const struct label_set *given = source->given;
	size_t count = 0;

	for (int own = 0; own < OWN_LABELS; own++)
		row_put_text(row, source->own[own]);
	for (size_t at = 0; at < given->count; at++)
		count += given->items[at].own == OWN_LABELS;
	put_varint(row, count);
	for (const struct label *label = given->items; label < given->items + given->count;
	     label++) {
		char *pair = format_text("%s=%s", label->name, label->value);

		if (label->own == OWN_LABELS)
			row_put_text(row, pair);
		free(pair);
	}
}

void sources_free(struct sources *sources)
{
	for (size_t at = 0; at < sources->count; at++)
		source_free(&sources->items[at]);
	free(sources->items);
	free(sources->of_process);
}
