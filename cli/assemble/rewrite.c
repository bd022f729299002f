#include "cli/assemble/rewrite.h"

#include "cli/assemble/dialect.h"
#include "cli/assemble/loops.h"
#include "cli/core/message.h"
#include "patcher/binary/sled_map.h"

#include <string.h>

/* With the number of the function's own label, which another file's symbol could take the place of.
 */
#define FUNCTION_LABEL ".Lluge_function%zu"

struct rewriter {
	FILE *out;
	const struct dialect *dialect;
	struct threshold threshold;
	struct listed_function anchor; /* the first with sleds since the section changed */
	const struct line *first_refused;
	size_t refused;
};

struct survey {
	size_t instructions;
	bool has_own_code; /* more than gcc gives a naked function */
	bool has_patchable_entry;
	bool leaves_strangely;
};

/* Also marks the exits. */
static struct survey survey_function(const struct dialect *dialect,
				     const struct listed_function *function)
{
	struct survey survey = { 0 };

	for (struct line *line = function->label; line < function->end; line++) {
		survey.has_patchable_entry |= line_is(line, ".section") &&
					      strstr(line->text, "__patchable_function_entries");
		if (line->kind != LINE_INSTRUCTION)
			continue;
		line->exit = dialect->exit_of(line);
		survey.instructions++;
		survey.leaves_strangely |= line->exit == LINE_LEAVES_STRANGELY;
		survey.has_own_code |= line->exit == LINE_TAIL_CALLS ||
				       (*line->pattern && !dialect->is_landing_pad(line) &&
					!line_is(line, "nop") && !line_is(line, "ud2"));
	}
	return survey;
}

static bool gets_sleds(struct rewriter *rewriter, const struct listed_function *function)
{
	const struct survey survey = survey_function(rewriter->dialect, function);

	if (!survey.has_own_code || survey.has_patchable_entry)
		return false;
	if (survey.instructions < rewriter->threshold.instructions &&
	    (rewriter->threshold.ignores_loops || !function_has_loop(function)))
		return false;
	if (survey.leaves_strangely && !rewriter->refused++)
		rewriter->first_refused = function->label;
	return !survey.leaves_strangely;
}

/* The line that the entry sled follows. That is inside the function's unwind information and its
 * first source line, and ahead of every label that a loop or a variable's location starts at. */
static const struct line *find_entry(const struct dialect *dialect,
				     const struct listed_function *function)
{
	const struct line *entry = function->label;
	const struct line *line = entry + 1;
	bool has_source_line = false;

	for (; line < function->end && line->kind == LINE_OTHER; line++) {
		if (line_is(line, ".cfi_startproc") ||
		    !strncmp(line->text, ".LFB", strlen(".LFB")) ||
		    (line_is(line, ".loc") && !has_source_line))
			entry = line;
		has_source_line |= line_is(line, ".loc");
	}
	return dialect->is_landing_pad(line) ? line : entry;
}

/* As patcher/binary/sled_map.h reads it: the distances to the sled and to its function, the kind, a
 * flag that the function was not forced to have sleds, the version and padding. */
static void write_row(FILE *out, const struct listed_function *function, const struct line *owner,
		      enum luge_sled_kind kind)
{
	fprintf(out,
		"\t.quad " SLED_LABEL " - .\n\t.quad " FUNCTION_LABEL " - .\n"
		"\t.byte %d, 0, %d\n\t.zero 13\n",
		owner->number, function->label->number, kind, LUGE_SLED_MAP_VERSION);
}

/* The flag "o" ties the rows to the code's section, and "?" puts them in its COMDAT group, so the
 * linker keeps or drops the two together. Neighbours in one section share a section of rows, since
 * the assembler's time grows with the square of their number. */
static void write_rows(struct rewriter *rewriter, const struct listed_function *function)
{
	if (!rewriter->anchor.label || !*function->section ||
	    strcmp(function->section, rewriter->anchor.section) != 0)
		rewriter->anchor = *function;
	fprintf(rewriter->out,
		"\t.pushsection " LUGE_SLED_MAP_SECTION ", \"ao?\", %%progbits, " FUNCTION_LABEL
		"\n",
		rewriter->anchor.label->number);
	write_row(rewriter->out, function, function->label, LUGE_SLED_ENTRY);
	for (const struct line *line = function->label; line < function->end; line++)
		if (line->exit != LINE_STAYS)
			write_row(rewriter->out, function, line,
				  line->exit == LINE_RETURNS ? LUGE_SLED_EXIT : LUGE_SLED_TAIL);
	fputs("\t.popsection\n", rewriter->out);
}

/* Under -Os gcc does not align a function on x86_64, where a sled must be. */
static void write_function(struct rewriter *rewriter, const struct listed_function *function)
{
	fprintf(rewriter->out, "\t.p2align 1\n%s\n" FUNCTION_LABEL ":\n", function->label->text,
		function->label->number);
	write_rows(rewriter, function);
	rewriter->dialect->write_body(rewriter->out, function,
				      find_entry(rewriter->dialect, function));
}

static void copy_lines(FILE *out, const struct line *start, const struct line *end)
{
	for (const struct line *line = start; line < end; line++)
		fprintf(out, "%s\n", line->text);
}

static void remark_on_refused(const struct rewriter *rewriter)
{
	const char *label = rewriter->first_refused->text;
	char others[64] = "";

	if (rewriter->refused > 1)
		snprintf(others, sizeof others, " and %zu more of its file", rewriter->refused - 1);
	remark("no sleds in %.*s%s: luge knows only ordinary returns and tail calls, which the "
	       "attribute interrupt, -fsplit-stack and -mindirect-branch replace",
	       (int)strcspn(label, ":"), label, others);
}

void rewrite_with_sleds(FILE *out, const struct listing *listing, struct threshold threshold)
{
	struct rewriter rewriter = {
		.out = out,
		.dialect = listing->cpu == LUGE_CPU_ARM64 ? &arm64_dialect : &x86_64_dialect,
		.threshold = threshold,
	};
	const struct line *written = listing->lines;

	for (struct listed_function function = { 0 }; listing_next_function(listing, &function);) {
		if (!gets_sleds(&rewriter, &function))
			continue;
		copy_lines(out, written, function.label);
		write_function(&rewriter, &function);
		written = function.end;
	}
	copy_lines(out, written, listing->lines + listing->count);
	if (rewriter.refused)
		remark_on_refused(&rewriter);
}
