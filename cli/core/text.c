#include "cli/core/text.h"

#include "cli/core/memory.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

char *text_visible(const char *bytes, size_t size)
{
	char *visible = allocate(VISIBLE_SIZE(size), 1);

	text_make_visible(visible, bytes, size);
	return visible;
}

void text_print(FILE *out, const char *text)
{
	char *visible = text_visible(text, strlen(text));

	fputs(visible, out);
	free(visible);
}

/* The large blocks only: wcwidth() would make the output depend on the locale. */
static size_t columns_of(uint32_t code)
{
	static const uint32_t wide[][2] = {
		{ 0x1100, 0x115f }, { 0x2e80, 0xa4cf },   { 0xac00, 0xd7a3 },   { 0xf900, 0xfaff },
		{ 0xff00, 0xff60 }, { 0x1f300, 0x1faff }, { 0x20000, 0x3fffd },
	};

	if (code < 0x370)
		return code < 0x300;
	for (size_t range = 0; range < sizeof wide / sizeof *wide; range++)
		if (code >= wide[range][0] && code <= wide[range][1])
			return 2;
	return 1;
}

/* Goes past as many characters as fit in `*columns`, and takes theirs from it. */
static const char *advance(const char *text, size_t *columns)
{
	uint32_t code;
	size_t length;

	while ((length = utf8_decode(text, strnlen(text, 4), &code)) &&
	       columns_of(code) <= *columns) {
		*columns -= columns_of(code);
		text += length;
	}
	return text;
}

size_t text_width(const char *text)
{
	size_t left = SIZE_MAX;

	advance(text, &left);
	return SIZE_MAX - left;
}

static bool follows(const char *start, const char *at, const char *word)
{
	const size_t size = strlen(word);

	return (size_t)(at - start) >= size && !memcmp(at - size, word, size);
}

/* Replaces what stands between brackets by "..". Brackets that follow no name, as in
 * "(anonymous namespace)" and "<T as Trait>", are part of the name and stay. */
static void empty_brackets(char *name, char open, char close)
{
	char *out = name;

	for (const char *at = name; *at;) {
		const bool opens = *at == open && out > name && !strchr(" :<(", out[-1]) &&
				   !follows(name, out, "operator");
		const char *end = at + 1;

		for (int depth = 1; opens && *end; end++) {
			depth += (*end == open) - (*end == close && end[-1] != '-');
			if (!depth)
				break;
		}
		*out++ = *at++;
		if (opens && *end && end - at > 2) {
			*out++ = '.';
			*out++ = '.';
			at = end;
		}
	}
	*out = '\0';
}

/* Drops the return type, and then as many outer scopes as it takes for the name to fit. */
static void drop_scopes(char *name, size_t width)
{
	const char *start = name;
	bool is_scope = false;
	int depth = 0;

	for (const char *at = name; *at && !follows(name, at, "operator"); at++) {
		if (!depth && *at == '(' && at > name && !strchr(" :", at[-1]))
			break;
		depth += (*at == '<' || *at == '(') - (*at == '>' || *at == ')');
		if (depth || (*at != ' ' && strncmp(at, "::", 2) != 0))
			continue;
		if (*at == ' ' || (at > name + 2 && strlen(start) + (is_scope ? 2 : 0) > width)) {
			is_scope = *at != ' ';
			start = is_scope ? at : at + 1;
		}
	}
	memmove(name + (is_scope ? 2 : 0), start, strlen(start) + 1);
	if (is_scope)
		name[0] = name[1] = '.';
}

char *text_fit_name(const char *name, size_t width)
{
	char *fitted = text_visible(name, strlen(name));

	if (text_width(fitted) > width)
		empty_brackets(fitted, '(', ')');
	if (text_width(fitted) > width)
		empty_brackets(fitted, '<', '>');
	if (text_width(fitted) > width)
		drop_scopes(fitted, width);

	const size_t whole = text_width(fitted);

	if (whole <= width || width < 4)
		return fitted;

	/* The end says most: it holds the function's own name. One column more is dropped than need
	 * be, in case a wide character straddles the cut. */
	size_t head = (width - 3) / 3;
	size_t dropped = whole - (width - 3);
	const char *cut = advance(fitted, &head);
	const char *tail = advance(cut, &dropped);
	char *shortened = format_text("%.*s..%s", (int)(cut - fitted), fitted, tail);

	free(fitted);
	return shortened;
}

void json_print_bytes(FILE *out, const char *bytes, size_t size)
{
	size_t plain = 0;

	putc('"', out);
	for (size_t at = 0; at < size;) {
		uint32_t code;
		const size_t length = utf8_decode(bytes + at, size - at, &code);

		if (length && !utf8_is_control(code) &&
		    (code > '\\' || !strchr("\"\\<>&", (int)code))) {
			at += length;
			continue;
		}
		fwrite(bytes + plain, 1, at - plain, out);
		if (length && (code == '"' || code == '\\'))
			fprintf(out, "\\%c", (int)code);
		else
			fprintf(out, "\\u%04x", length ? code : 0xfffd);
		at += length ? length : 1;
		plain = at;
	}
	fwrite(bytes + plain, 1, size - plain, out);
	putc('"', out);
}

void json_print_text(FILE *out, const char *text)
{
	json_print_bytes(out, text, strlen(text));
}
