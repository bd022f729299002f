#include "cli/export/labels.h"

#include "cli/core/memory.h"
#include "cli/core/text.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_TITLE = 400 };

const char *label_name(const struct trace *trace, uint32_t label)
{
	if (label < trace->function_count)
		return function_name(trace, label);
	return label == pause_label(trace) ? "[luge pause]" : "[outside traced calls]";
}

struct source_line label_source(const struct trace *trace, uint32_t label)
{
	return label < trace->function_count ? function_source(trace, label)
					     : (struct source_line){ 0 };
}

char *label_whole(struct labels *labels, uint32_t label)
{
	const struct trace *trace = labels->trace;
	const struct name_request request = {
		.name = label_name(trace, label),
		.trace = label < trace->function_count ? trace : NULL,
		.function = label,
		.width = SIZE_MAX,
	};

	return distinct_name(&labels->whole, request);
}

char *label_shorten(struct labels *labels, const char *whole, size_t width)
{
	return distinct_name(&labels->shortened,
			     (struct name_request){ .name = whole, .width = width });
}

const char *label_text(struct labels *labels, uint32_t label)
{
	const struct trace *trace = labels->trace;

	if (!labels->texts)
		labels->texts = allocate(label_count(trace), sizeof *labels->texts);
	if (!labels->texts[label]) {
		const bool throttled =
			label < trace->function_count && trace->functions[label].throttled;
		char *visible = label_whole(labels, label);

		labels->texts[label] =
			format_text("%s%s", visible, throttled ? " [throttled]" : "");
		free(visible);
	}
	return labels->texts[label];
}

void labels_free(struct labels *labels)
{
	for (size_t at = 0; labels->texts && at < label_count(labels->trace); at++)
		free(labels->texts[at]);
	free(labels->texts);
	labels->texts = NULL;
	distinct_names_free(&labels->whole);
	distinct_names_free(&labels->shortened);
}

char *trace_title(const struct trace *trace)
{
	const char *command = trace->process_count ? trace->processes[0].command : "";
	const char *name = *command ? command : trace->files[0].path;
	char *visible = text_visible(name, strnlen(name, LONGEST_TITLE));

	if (trace->file_count == 1)
		return visible;

	char *title = format_text("%zu traces: %s, ...", trace->file_count, visible);

	free(visible);
	return title;
}
