/* Folded stacks: a line for each call path, with what the path itself weighs. */
#include "cli/core/output.h"
#include "cli/export/export.h"

#include <inttypes.h>
#include <string.h>

/* The format has no escape for its separator. */
static void write_frame(FILE *out, const char *text)
{
	for (const char *semicolon; (semicolon = strchr(text, ';')); text = semicolon + 1) {
		fwrite(text, 1, (size_t)(semicolon - text), out);
		putc(',', out);
	}
	fputs(text, out);
}

void export_folded(FILE *out, const struct paths *paths, enum weight weight)
{
	struct labels texts = { .trace = paths->trace };
	uint32_t labels[TREE_MAX_DEPTH];

	for (uint32_t node = 0; (node = tree_next(&paths->tree, node));) {
		const uint64_t value = path_weight(paths, node, weight);

		if (!value)
			continue;

		const size_t length = path_labels(paths, node, labels);

		for (size_t at = 0; at < length; at++) {
			write_frame(out, label_text(&texts, labels[at]));
			putc(at + 1 < length ? ';' : ' ', out);
		}
		fprintf(out, "%" PRIu64 "\n", value);
		output_check(out);
	}
	labels_free(&texts);
}
