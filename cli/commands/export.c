#include "cli/export/export.h"
#include "cli/commands/commands.h"
#include "cli/core/message.h"
#include "cli/core/output.h"
#include "cli/export/destination.h"
#include "cli/input/flags.h"
#include "common/nearest.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A format with both writers uses `write_paths` only for merged traces, profiles, --alloc and
 * --cpu. */
struct format {
	const char *name;
	const char *example; /* a name for the file, if the format is not text */
	bool (*write_calls)(FILE *out, struct input *input);
	void (*write_paths)(FILE *out, const struct paths *paths, enum weight weight);
};

static const struct format formats[] = {
	{ "perfetto", "luge.pftrace", export_perfetto, NULL },
	{ "pprof", "luge.pb.gz", NULL, export_pprof },
	{ "chrome", NULL, export_chrome, NULL },
	{ "speedscope", NULL, export_speedscope, export_speedscope_paths },
	{ "folded", NULL, NULL, export_folded },
	{ "flamegraph", NULL, NULL, export_flamegraph },
	{ "xray", "luge.xray", export_xray, NULL },
};

#define FORMAT_NAMES "perfetto, pprof, chrome, speedscope, folded, flamegraph or xray"

enum { FLAG_FORMAT = 1, FLAG_OUTPUT, FLAG_ALLOC, FLAG_CPU };

static const struct flag flags[] = {
	{ FLAG_FORMAT, "format", 'f', "FORMAT", "one of those above", false },
	{ FLAG_OUTPUT, "output", 'o', "OUT", "the file to write; default: standard output", false },
	{ FLAG_ALLOC, "alloc", 0, NULL, "weigh call paths by bytes allocated, not by time", false },
	{ FLAG_CPU, "cpu", 0, NULL, "weigh call paths by running time, without waiting", false },
	{ 0 },
};

static const struct format *find_format(const char *name)
{
	struct luge_nearest nearest = { .typed = name };

	if (!name)
		fail_usage("give --format, one of " FORMAT_NAMES);
	for (size_t at = 0; at < sizeof formats / sizeof *formats; at++) {
		if (!strcmp(name, formats[at].name))
			return &formats[at];
		luge_nearest_offer(&nearest, formats[at].name);
	}
	fail_usage("unknown format '%s'; did you mean '%s'? It can be " FORMAT_NAMES, name,
		   nearest.best);
}

static void write_paths(FILE *out, struct input *input, const struct format *format,
			enum weight weight)
{
	const bool alloc = weight == WEIGHT_ALLOCATED_BYTES;

	if (weight == WEIGHT_CPU)
		input_expect_waits(input, "--cpu");
	if (alloc)
		require_allocations(input->trace);

	struct paths paths = paths_build(input, alloc);

	if (paths.tree.count <= 1)
		fail_empty(input);
	if (paths_caveat(&paths))
		remark("%s", paths_caveat(&paths));
	format->write_paths(out, &paths, weight);
	paths_free(&paths);
}

static int run(struct args *args)
{
	struct input input = { 0 };
	const char *value, *format_name = NULL, *path = NULL;
	bool alloc = false, cpu = false;

	for (int id; (id = args_next(args, &value));) {
		if (id == FLAG_FORMAT)
			format_name = value;
		else if (id == FLAG_OUTPUT)
			path = value;
		else if (id == FLAG_ALLOC)
			alloc = true;
		else if (id == FLAG_CPU)
			cpu = true;
		else
			input_take_flag(&input, id, value);
	}

	const struct format *format = find_format(format_name);
	const bool merges = input.files.count > 1;

	const enum weight time = cpu ? WEIGHT_CPU : WEIGHT_TIME;
	const enum weight weight = alloc ? WEIGHT_ALLOCATED_BYTES : time;
	const char *weighing = cpu ? "--cpu" : "--alloc";
	const bool adds_up = merges || weight != WEIGHT_TIME;

	if (alloc && cpu)
		fail_usage("give either --alloc or --cpu, not both");
	if (!format->write_paths && adds_up)
		fail_usage("%s is for pprof, speedscope, folded and flamegraph, which add calls up",
			   merges ? "merging traces" : weighing);

	const struct trace *trace = input_open(&input);
	FILE *out = destination_open(trace, path);

	if (format->example && isatty(fileno(out)))
		fail_usage("%s is a binary format, not for a terminal; add '-o %s'", format->name,
			   format->example);
	if (format->write_paths && (!format->write_calls || adds_up || trace->is_profile)) {
		write_paths(out, &input, format, weight);
	} else {
		input_require_events(&input, "this format");
		if (!format->write_calls(out, &input))
			fail_empty(&input);
	}
	if (input.has_shown_coarse) {
		char *caveat = coarse_caveat(trace);

		remark("%s", caveat);
		free(caveat);
	}
	output_finish(out);
	input_close(&input);
	return EXIT_DONE;
}

const struct command export_command = {
	.name = "export",
	.usage = "--format FORMAT [-o OUT] [OPTIONS] [FILE...]",
	.summary = "Write a trace in the format of another viewer",
	.details = "Call by call:\n"
		   "  perfetto     for Perfetto, with marks, threads' states and the size of the "
		   "heap\n"
		   "  chrome       Chrome's trace event JSON\n"
		   "  speedscope   for speedscope\n"
		   "  xray         LLVM XRay's basic log, for llvm-xray\n"
		   "Added up by call path, from any number of traces:\n"
		   "  pprof        for pprof, with the sample types calls, wall and cpu\n"
		   "  folded       folded stacks, weighted by self time in nanoseconds\n"
		   "  flamegraph   an interactive SVG picture",
	.flags = { flags, input_flags },
	.run = run,
};
