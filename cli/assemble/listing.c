#include "cli/assemble/listing.h"

#include "cli/core/memory.h"

#include <ctype.h>
#include <string.h>

const char *find_target(const char *text)
{
	for (const char *at = text; (at = strstr(at, ".L")); at++)
		if (isdigit((unsigned char)at[2]))
			return at;
	return NULL;
}

/* The comment starts with "# " on x86_64 and "// " on arm64, and then the instruction's number. */
static void read_pattern(struct listing *listing, struct line *line)
{
	const char *costs = strstr(line->text, "\t[c=");
	const char *name = costs ? strstr(costs, "]  ") : NULL;

	if (!name)
		return;
	while (costs > line->text + 2 && isdigit((unsigned char)costs[-1]))
		costs--;
	line->pattern = name + strlen("]  ");
	listing->has_patterns = true;
	listing->cpu = costs[-2] == '/' ? LUGE_CPU_ARM64 : LUGE_CPU_X86_64;
}

struct listing listing_read(char *text)
{
	struct listing listing = { 0 };
	size_t capacity = 0;
	bool is_inline = false;

	while (text && *text) {
		struct line line = { strsep(&text, "\n"), "", listing.count, LINE_OTHER,
				     LINE_STAYS };

		is_inline |= !strcmp(line.text, "#APP");
		if (is_inline) {
			line.kind = LINE_INLINE;
		} else if (line.text[0] == '\t' && isalpha((unsigned char)line.text[1])) {
			line.kind = LINE_INSTRUCTION;
			read_pattern(&listing, &line);
		} else if (find_target(line.text) == line.text) {
			line.kind = LINE_TARGET;
		}
		is_inline &= strcmp(line.text, "#NO_APP") != 0;
		listing.lines = reserve(listing.lines, &capacity, listing.count + 1, sizeof line);
		listing.lines[listing.count++] = line;
	}
	return listing;
}

bool line_is(const struct line *line, const char *words)
{
	const char *at = line->text + strspn(line->text, "\t ");

	for (; *words; words++, at++)
		if (*at != *words && (*at != '\t' || *words != ' '))
			return false;
	return line->kind != LINE_INLINE && (!*at || *at == '\t' || *at == ' ');
}

bool line_has_pattern(const struct line *line, const char *part)
{
	return strstr(line->pattern, part);
}

/* Whether `line` is "DIRECTIVE NAME, ...", for the name that `label` defines. */
static bool is_about(const struct line *line, const char *directive, const struct line *label)
{
	if (!line_is(line, directive))
		return false;

	const char *name = strstr(line->text, directive) + strlen(directive);
	const size_t size = strcspn(label->text, ":");

	name += strspn(name, "\t ");
	return label->text[size] && !strncmp(name, label->text, size) && name[size] == ',';
}

static void follow_section(struct listed_function *function, const struct line *line)
{
	if (line_is(line, ".section") || line_is(line, ".text"))
		function->section = line->text;
	else if (line->kind == LINE_INLINE &&
		 (strstr(line->text, "section") || strstr(line->text, ".text") ||
		  strstr(line->text, ".previous")))
		function->section = "";
}

static bool starts_function(const struct line *type)
{
	return is_about(type, ".type", type + 1) &&
	       (strstr(type->text, "@function") || strstr(type->text, "%function"));
}

bool listing_next_function(const struct listing *listing, struct listed_function *function)
{
	struct line *const end = listing->lines + listing->count;
	struct line *line = function->label ? function->label : listing->lines;

	if (!function->label)
		function->section = "";
	for (; line + 1 < end; line++) {
		follow_section(function, line);
		if ((function->end && line < function->end) || !starts_function(line))
			continue;
		function->label = line + 1;
		for (function->end = line + 2; function->end < end; function->end++)
			if (is_about(function->end, ".size", function->label))
				return true;
		break;
	}
	return false;
}
