/* The flame graph as SVG. Each frame is an svg element of its own, which cuts its label to size,
 * and all widths are percentages, so the picture fits any window with no script. */
#include "cli/core/memory.h"
#include "cli/core/text.h"
#include "cli/export/export.h"
#include "cli/export/flame.h"
#include "reader/base/quantity.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Made by the build from the files beside this one. */
extern const char flamegraph_style[], flamegraph_script[];

enum { MOST_FRAMES = 10000, LABEL_WIDTH = 100, ROW_HEIGHT = 18, TOP = 78, BOTTOM = 12 };

/* Until the script runs, frames narrower than these percentages have no label, or are not shown. */
#define NARROW 2.0
#define HIDDEN 0.02

#define WHOLE_COLOUR "#dfe2e9"

struct picture {
	FILE *out;
	struct labels *labels;
	struct flame flame;
	enum weight weight;
	uint64_t resolution_ns; /* 0 if all is exact */
};

/* `text` is valid UTF-8 with no control character. */
static void write_xml(FILE *out, const char *text)
{
	for (size_t at = 0, size = strlen(text); at < size;) {
		uint32_t code = 0;
		const size_t length = utf8_decode(text + at, size - at, &code);

		if (!length || code == 0xfffe || code == 0xffff)
			fputs("&#xfffd;", out); /* XML forbids these two */
		else if (code == '<' || code == '>' || code == '&')
			fprintf(out, "&#%" PRIu32 ";", code);
		else
			fwrite(text + at, 1, length, out);
		at += length ? length : 1;
	}
}

static struct shown show_weight(const struct picture *picture, uint64_t value)
{
	return weight_is_time(picture->weight) ? show_coarse_duration(value, picture->resolution_ns)
					       : show_size(value);
}

static const char *frame_class(double width)
{
	if (width < HIDDEN)
		return " class=\"hidden\"";
	return width < NARROW ? " class=\"narrow\"" : "";
}

static void write_frame(const struct picture *picture, const struct flame_frame *frame,
			const char *name, const char *colour, uint64_t calls)
{
	FILE *out = picture->out;
	const uint64_t whole = picture->flame.total;
	const double scale = whole ? 100.0 / (double)whole : 0;
	const double width = (double)frame->total * scale;
	char *label = label_shorten(picture->labels, name, LABEL_WIDTH);
	char *facts = format_text(" (%s, %s, %s call%s)", show_weight(picture, frame->total).text,
				  show_share(frame->total, whole).text, show_count(calls).text,
				  plural(calls));

	/* The last number is how much of the title follows the name. */
	fprintf(out,
		"<svg x=\"%.4f%%\" y=\"%u\" width=\"%.4f%%\" height=\"%d\"%s "
		"data-frame=\"%u %" PRIu64 " %" PRIu64 " %zu\"><title>",
		(double)frame->left * scale, frame->depth * ROW_HEIGHT, width, ROW_HEIGHT - 1,
		frame_class(width), frame->depth, frame->left, frame->total, strlen(facts));
	write_xml(out, name);
	write_xml(out, facts);
	fprintf(out, "</title><rect width=\"100%%\" height=\"100%%\" fill=\"%s\"/>", colour);
	fputs("<text x=\"4\" y=\"12.5\">", out);
	write_xml(out, label);
	fputs("</text></svg>\n", out);
	free(facts);
	free(label);
}

static void write_heading(const struct picture *picture, const struct trace *trace)
{
	FILE *out = picture->out;
	const struct flame *flame = &picture->flame;
	char *title = trace_title(trace);

	fprintf(out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"100%%\" height=\"%u\" "
		"font-family=\"sans-serif\" font-size=\"11\">\n"
		"<style><![CDATA[\n%s]]></style>\n<text id=\"heading\" x=\"1%%\" y=\"26\">",
		TOP + (flame->depth + 1) * ROW_HEIGHT + BOTTOM, flamegraph_style);
	write_xml(out, title);
	fprintf(out, "</text>\n<text x=\"1%%\" y=\"45\">%s: %s",
		weight_kinds[picture->weight].title, show_weight(picture, flame->total).text);
	if (flame->left_out)
		fprintf(out, " · the %s smallest call paths are left out",
			show_count(flame->left_out).text);
	if (picture->resolution_ns)
		fprintf(out, " · coarse times, sampled about every %s",
			show_duration(picture->resolution_ns).text);
	if (trace->lost)
		fprintf(out, " · %s events were lost", show_count(trace->lost).text);
	fputs("</text>\n<text id=\"details\" x=\"1%\" y=\"68\"/>\n"
	      "<foreignObject x=\"50%\" y=\"4\" width=\"49%\" height=\"54\">"
	      "<div xmlns=\"http://www.w3.org/1999/xhtml\" id=\"controls\"/></foreignObject>\n",
	      out);
	free(title);
}

/* For the search, a line for each path: its depth, weight and label, and once that label's name. */
static void write_all_paths(const struct picture *picture, const struct paths *paths)
{
	const struct flame flame = flame_lay_out(paths, picture->weight, SIZE_MAX);
	bool *is_named = allocate(label_count(paths->trace), sizeof *is_named);

	fputs("<metadata id=\"paths\">", picture->out);
	for (size_t at = 0; at < flame.count; at++) {
		const uint32_t label = paths->tree.nodes[flame.frames[at].node].function;

		fprintf(picture->out, "%u %" PRIu64 " %u%s", flame.frames[at].depth,
			flame.frames[at].total, label, is_named[label] ? "" : " ");
		write_xml(picture->out, is_named[label] ? "" : label_text(picture->labels, label));
		putc('\n', picture->out);
		is_named[label] = true;
	}
	fputs("</metadata>\n", picture->out);
	free(is_named);
	free(flame.frames);
}

void export_flamegraph(FILE *out, const struct paths *paths, enum weight weight)
{
	struct labels labels = { .trace = paths->trace };
	const struct picture picture = {
		out, &labels, flame_lay_out(paths, weight, MOST_FRAMES), weight,
		paths->tree.has_coarse && weight_is_time(weight) ? paths->trace->resolution_ns : 0
	};
	const struct flame *flame = &picture.flame;
	uint64_t calls = 0;

	for (size_t node = 1; node < paths->tree.count; node++)
		calls += paths->tree.nodes[node].calls;
	write_heading(&picture, paths->trace);
	fprintf(out,
		"<svg id=\"frames\" x=\"1%%\" y=\"%d\" width=\"98%%\" data-unit=\"%s\" "
		"data-resolution=\"%" PRIu64 "\">\n",
		TOP, weight_kinds[weight].unit, picture.resolution_ns);
	write_frame(&picture, &(struct flame_frame){ .total = flame->total }, "all", WHOLE_COLOUR,
		    calls);
	for (size_t at = 0; at < flame->count; at++) {
		const struct tree_node *node = &paths->tree.nodes[flame->frames[at].node];
		const char *colour =
			flame_palette[flame_colour(label_name(paths->trace, node->function))].light;

		write_frame(&picture, &flame->frames[at], label_text(&labels, node->function),
			    colour, node->calls);
	}
	fputs("</svg>\n", out);
	if (flame->left_out)
		write_all_paths(&picture, paths);
	fprintf(out, "<script><![CDATA[\n%s]]></script>\n</svg>\n", flamegraph_script);
	labels_free(&labels);
	free(flame->frames);
}
