#include "cli/core/memory.h"
#include "cli/report/report.h"
#include "cli/trace/private.h"
#include "cli/trace/profile.h"

#include <inttypes.h>
#include <stdlib.h>

/* Taken from the calls themselves and not from the tree, which may have merged paths. */
struct relatives {
	struct trace *trace;
	bool callers;
	bool *is_subject; /* by function */
	struct relative *sums;
	uint32_t *path; /* the function of each open call, after that of no call */
	size_t path_capacity;
};

struct relative {
	uint64_t calls;
	uint64_t total_ns;
	uint32_t open; /* so that calls within such calls are not timed twice */
	bool is_seen;
};

static struct relative *relative_for(const struct relatives *relatives, uint32_t caller,
				     uint32_t callee)
{
	if (!relatives->is_subject[relatives->callers ? callee : caller])
		return NULL;
	return &relatives->sums[relatives->callers ? caller : callee];
}

static void on_enter(void *context, const struct trace_call *call, size_t depth)
{
	struct relatives *relatives = context;

	relatives->path =
		reserve(relatives->path, &relatives->path_capacity, depth + 2, sizeof(uint32_t));
	relatives->path[0] = (uint32_t)relatives->trace->function_count;
	relatives->path[depth + 1] = call->function;

	struct relative *relative = relative_for(relatives, relatives->path[depth], call->function);

	if (relative)
		relative->open++;
}

static void on_leave(void *context, const struct trace_call *call, size_t depth)
{
	const struct relatives *relatives = context;
	struct relative *relative = relative_for(relatives, relatives->path[depth], call->function);

	if (relative) {
		relative->is_seen = true;
		relative->calls += call_is_counted(call);
		relative->total_ns += --relative->open ? 0 : call->duration_ns;
	}
}

static void add_profile(struct relatives *relatives, size_t thread)
{
	const struct profile profile = profile_load(relatives->trace, thread);

	profile.paths[0].function = (uint32_t)relatives->trace->function_count;
	for (const struct profile_path *path = profile.paths + 1;
	     path < profile.paths + profile.count; path++) {
		struct relative *relative = relative_for(
			relatives, profile.paths[path->parent].function, path->function);

		if (relative) {
			relative->is_seen = true;
			relative->calls += path->calls;
			relative->total_ns += path->is_recursive ? 0 : path->total_ns;
		}
	}
	free(profile.paths);
}

static void print_relatives(const struct report *report, const struct relatives *relatives,
			    const struct ranking *ranks, size_t count)
{
	static const struct column columns[] = { { "Total", 0 }, { "Calls", 0 }, { 0 } };
	struct table table = { .columns = columns,
			       .name_title = relatives->callers ? "Caller" : "Callee" };
	struct trace *trace = report->trace;
	const size_t shown = least(count, report->limit);

	if (report->is_json)
		printf(",\n\"%s\": [", relatives->callers ? "callers" : "callees");
	for (size_t at = 0; at < shown; at++) {
		const uint32_t function = (uint32_t)ranks[at].item;
		const bool is_none = function == trace->function_count;
		const struct relative *sums = &relatives->sums[function];

		if (report->is_json) {
			fputs(at ? ",\n  " : "\n  ", stdout);
			if (is_none)
				fputs("{\"name\": null", stdout);
			else
				json_open_function(trace, function);
			printf(", \"calls\": %" PRIu64 ", \"total_ns\": %" PRIu64 "}", sums->calls,
			       sums->total_ns);
			continue;
		}

		struct row *row = is_none ? table_add(&table, "[no traced caller]")
					  : table_add_function(&table, trace, function);

		row->cells[0] = show_duration(sums->total_ns);
		row->cells[1] = show_count(sums->calls);
		row->place = is_none ? NULL : function_place(trace, function);
	}
	if (report->is_json) {
		putchar(']');
		return;
	}
	table_print(&table);
	note_limit(shown, count, "function");
}

void report_relatives(const struct report *report, const char *glob, bool callers)
{
	struct trace *trace = report->trace;
	const size_t slots = trace->function_count + 1;
	struct relatives relatives = { .trace = trace,
				       .callers = callers,
				       .is_subject = allocate(slots, sizeof(bool)),
				       .sums = allocate(slots, sizeof(struct relative)) };
	const struct trace_visitor visitor = { .context = &relatives,
					       .enter = on_enter,
					       .leave = on_leave };
	struct ranking *ranks = allocate(slots, sizeof *ranks);
	size_t count = 0;

	for (uint32_t function = 0; function < trace->function_count; function++)
		relatives.is_subject[function] = trace_matches(trace, function, glob);
	for (size_t thread = 0; thread < trace->thread_count; thread++) {
		trace_walk(trace, thread, &visitor);
		add_profile(&relatives, thread);
	}
	for (size_t function = 0; function < slots; function++)
		if (relatives.sums[function].is_seen)
			ranks[count++] =
				(struct ranking){ relatives.sums[function].total_ns, function };
	rank(ranks, count);
	print_relatives(report, &relatives, ranks, count);
	free(ranks);
	free(relatives.is_subject);
	free(relatives.sums);
	free(relatives.path);
}
