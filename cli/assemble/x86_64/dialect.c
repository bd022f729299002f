#include "cli/assemble/dialect.h"

#include <string.h>

/* A sled is spelt in bytes, which mean the same under -masm=intel and which no option of the
 * assembler pads or shortens. */

/* jmp over the rest; nopw 512(%rax,%rax), of 9 bytes */
#define JUMPING_SLED "0xeb, 0x09, 0x66, 0x0f, 0x1f, 0x84, 0, 0, 0x02, 0, 0"
/* ret; the same nop, made 10 bytes by a cs prefix */
#define RETURNING_SLED "0xc3, 0x2e, 0x66, 0x0f, 0x1f, 0x84, 0, 0, 0x02, 0, 0"

static bool is_jump(const struct line *line)
{
	return line_is(line, "jmp") || line_is(line, "notrack jmp");
}

/* gcc names no pattern on the jumps and returns that -mfunction-return and -mindirect-branch make.
 * A jump to a thunk of the latter may be a tail call or a computed goto. */
static enum line_exit exit_of(const struct line *line)
{
	const bool is_return = line_is(line, "ret") || line_is(line, "rep ret");

	if (line_has_pattern(line, "sibcall"))
		return is_jump(line) ? LINE_TAIL_CALLS : LINE_LEAVES_STRANGELY;
	if (line_has_pattern(line, "return"))
		return is_return && line_has_pattern(line, "simple_return_internal")
			       ? LINE_RETURNS
			       : LINE_LEAVES_STRANGELY;
	if (line_is(line, "jmp __x86_return_thunk"))
		return LINE_TAIL_CALLS;
	if (is_return || (is_jump(line) && !*line->pattern && !find_target(line->text)))
		return LINE_LEAVES_STRANGELY;
	return LINE_STAYS;
}

static bool is_landing_pad(const struct line *line)
{
	return line_is(line, "endbr64");
}

/* Its first two bytes change in one store, so they are aligned, by a nop if need be. */
static void write_sled(FILE *out, const struct line *owner, const char *bytes)
{
	fprintf(out, "\t.p2align 1, 0x90\n" SLED_LABEL ":\n\t.byte %s\n", owner->number, bytes);
}

/* A patched sled makes a call, which overwrites the red zone. Only a tail call's jump can still
 * need that, to read its target, and through any register. So the target is loaded ahead of the
 * sled, into r11, which holds no argument and which the callee may change anyway. */
static void write_tail_call(FILE *out, const struct line *line)
{
	const char *operand = strstr(line->text, "jmp") + strlen("jmp\t");
	const int prefix = (int)(operand - line->text);
	const int size = (int)strcspn(operand, "\t#");
	const bool is_intel = *operand == '[';
	const bool reads_memory = is_intel || (*operand == '*' && memchr(operand, '(', size));

	if (!reads_memory || memmem(operand, size, is_intel ? "[rip" : "(%rip", 4 + !is_intel)) {
		write_sled(out, line, JUMPING_SLED);
		fprintf(out, "%s\n", line->text);
		return;
	}
	if (is_intel)
		fprintf(out, "\tmov\tr11, %.*s\n", size - 2, operand + 1);
	else
		fprintf(out, "\tmovq\t%.*s, %%r11\n", size - 1, operand + 1);
	write_sled(out, line, JUMPING_SLED);
	fprintf(out, "%.*s%s\n", prefix, line->text, is_intel ? "r11" : "*%r11");
}

/* The assembler gives a .loc to the next instruction, and bytes are none. One that has a view takes
 * effect where it stands. */
static bool needs_view(const struct line *line, const struct listed_function *function,
		       const struct line *entry)
{
	if (!line_is(line, ".loc") || strstr(line->text, " view "))
		return false;
	if (line <= entry)
		return true;
	do
		line++;
	while (line < function->end && line->kind == LINE_OTHER && !line_is(line, ".loc"));
	return line->exit != LINE_STAYS;
}

static void write_body(FILE *out, const struct listed_function *function, const struct line *entry)
{
	if (entry == function->label)
		write_sled(out, function->label, JUMPING_SLED);
	for (const struct line *line = function->label + 1; line < function->end; line++) {
		if (line->exit == LINE_RETURNS)
			write_sled(out, line, RETURNING_SLED);
		else if (line->exit == LINE_TAIL_CALLS)
			write_tail_call(out, line);
		else if (needs_view(line, function, entry))
			fprintf(out, "%s view .Lluge_view%zu\n", line->text, line->number);
		else
			fprintf(out, "%s\n", line->text);
		if (line == entry)
			write_sled(out, function->label, JUMPING_SLED);
	}
}

const struct dialect x86_64_dialect = { exit_of, is_landing_pad, write_body };
