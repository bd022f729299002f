/* gcc has chosen each branch and the width of each jump table by the distances in the function, and
 * the assembler lets a table's signed byte overflow without a word. So where sleds in the body
 * might stretch something too far, each exit becomes a branch of the same size to a stub after the
 * body, which holds the sled and the exit. The entry sled stands before everything and moves all
 * alike. */
#include "cli/assemble/dialect.h"

#include <stdlib.h>
#include <string.h>

enum {
	INSTRUCTION_SIZE = 4,
	SLED_SIZE = 32,
	SHORTEST_REACH = 32 << 10, /* of tbz and tbnz */
	LARGEST_ALIGNMENT = 16,    /* as a power of two */
};

/* It checks the return address, which is still signed. */
static bool is_checking_return(const struct line *line)
{
	return line_is(line, "retaa") || line_is(line, "retab");
}

static enum line_exit exit_of(const struct line *line)
{
	if (line_has_pattern(line, "sibcall"))
		return line_is(line, "b") || line_is(line, "br") ? LINE_TAIL_CALLS
								 : LINE_LEAVES_STRANGELY;
	if (line_is(line, "ret") || is_checking_return(line))
		return line_has_pattern(line, "return") ? LINE_RETURNS : LINE_LEAVES_STRANGELY;
	return line_has_pattern(line, "return") ? LINE_LEAVES_STRANGELY : LINE_STAYS;
}

/* bti c and bti jc, which gcc spells as hints for older assemblers. */
static bool is_landing_pad(const struct line *line)
{
	return line_is(line, "hint 34") || line_is(line, "hint 38") || line_is(line, "bti c") ||
	       line_is(line, "bti jc");
}

/* paciasp and pacibsp, which gcc lets serve as a landing pad too. */
static bool signs_return_address(const struct line *line)
{
	return line_is(line, "hint 25") || line_is(line, "hint 27") || line_is(line, "paciasp") ||
	       line_is(line, "pacibsp");
}

/* A branch over seven nops. */
static void write_sled(FILE *out, const struct line *owner)
{
	fprintf(out, SLED_LABEL ":\n\tb\t.+%d\n", owner->number, SLED_SIZE);
	for (int size = INSTRUCTION_SIZE; size < SLED_SIZE; size += INSTRUCTION_SIZE)
		fputs("\tnop\n", out);
}

/* The unwind information changes after the signing, so the sled comes first, with a pad of its own.
 */
static void write_entry(FILE *out, const struct listed_function *function, const struct line *entry)
{
	const struct line *first = entry + 1;

	while (first < function->end && first->kind == LINE_OTHER)
		first++;
	if (signs_return_address(first) && !is_landing_pad(entry))
		fputs("\thint\t34 // bti c\n", out);
	write_sled(out, function->label);
}

static size_t most_padding(const struct line *line)
{
	if (!line_is(line, ".p2align") && !line_is(line, ".align"))
		return 0;

	const unsigned long power =
		strtoul(strstr(line->text, "align") + strlen("align"), NULL, 10);

	return (size_t)1 << (power < LARGEST_ALIGNMENT ? power : LARGEST_ALIGNMENT);
}

/* Inline assembly can have any size. The rows of a jump table count from a label .LrtxN. */
static bool has_room_for_sleds(const struct listed_function *function)
{
	size_t size = 0;

	for (const struct line *line = function->label; line < function->end; line++) {
		if (line->kind == LINE_INLINE || !strncmp(line->text, ".Lrtx", strlen(".Lrtx")))
			return false;
		size += line->kind == LINE_INSTRUCTION ? INSTRUCTION_SIZE : most_padding(line);
		size += line->exit == LINE_STAYS ? 0 : SLED_SIZE;
	}
	return size < SHORTEST_REACH;
}

/* At an exit the frame is gone, so a stub's unwind information is that of a function just entered.
 * The lines without a pattern that follow an exit are the barrier of -mharden-sls. */
static void write_stub(FILE *out, const struct line *exit, bool has_unwinding)
{
	if (has_unwinding)
		fputs("\t.cfi_startproc\n", out);
	if (has_unwinding && line_is(exit, "retab"))
		fputs("\t.cfi_b_key_frame\n", out);
	if (has_unwinding && is_checking_return(exit))
		fputs("\t.cfi_negate_ra_state\n", out);
	write_sled(out, exit);
	do
		fprintf(out, "%s\n", exit++->text);
	while (exit->kind == LINE_INSTRUCTION && !*exit->pattern);
	if (has_unwinding)
		fputs("\t.cfi_endproc\n", out);
}

static void write_stubs(FILE *out, const struct line *start, const struct line *end,
			bool has_unwinding)
{
	for (const struct line *line = start; line < end; line++)
		if (line->exit != LINE_STAYS)
			write_stub(out, line, has_unwinding);
}

static void write_body(FILE *out, const struct listed_function *function, const struct line *entry)
{
	const bool uses_stubs = !has_room_for_sleds(function);
	const struct line *part = function->label;

	if (entry == function->label)
		write_entry(out, function, entry);
	for (const struct line *line = function->label + 1; line < function->end; line++) {
		if (line->exit != LINE_STAYS && !uses_stubs)
			write_sled(out, line);
		if (line->exit != LINE_STAYS && uses_stubs)
			fprintf(out, "\tb\t" SLED_LABEL "\n", line->number);
		else
			fprintf(out, "%s\n", line->text);
		if (line == entry)
			write_entry(out, function, entry);
		/* The hot part and the cold one each end so. */
		if (uses_stubs && line_is(line, ".cfi_endproc")) {
			write_stubs(out, part, line, true);
			part = line;
		}
	}
	if (uses_stubs)
		write_stubs(out, part, function->end, false);
}

const struct dialect arm64_dialect = { exit_of, is_landing_pad, write_body };
