#include "cli/core/text.h"

#include "cli/core/memory.h"
#include "common/name_parts.h"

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

/* Whether the bracket at `at` opens the arguments or the parameters of a name, as in Rust's
 * name::<T>. Those of "(anonymous namespace)" and "<T as Trait>" are part of the name. */
static bool follows_name(const char *name, const char *at)
{
	if (at == name)
		return false;
	if (*at == '(')
		return !strchr(" :<(", at[-1]);
	/* As in operator< <T>. */
	return !strchr(" <(", at[-1]) || (at > name + 1 && at[-2] == '<');
}

/* Replaces what stands between such brackets by "..". */
static void empty_brackets(char *name, char open, char close)
{
	char *whole = format_text("%s", name);
	const char *path = luge_name_split(whole).path;
	char *out = name;

	for (const char *at = whole, *end; *at; at = end) {
		bool is_emptied = false;

		if (*at == open && follows_name(whole, at)) {
			end = luge_name_skip_brackets(at);
			is_emptied = end || at >= path;
			/* With no partner, it is in a name that was cut, or in a return type that
			 * holds a "less than". */
			if (!end)
				end = is_emptied ? at + strlen(at) : path;
		} else {
			end = luge_name_skip_operator(whole, at);
			end += end == at;
		}
		if (is_emptied && end - at > 4) {
			out += sprintf(out, "%c..%c", open, close);
		} else {
			memcpy(out, at, end - at);
			out += end - at;
		}
	}
	*out = '\0';
	free(whole);
}

/* Drops the return type, and then as many outer scopes as it takes for the name to fit. */
static void drop_scopes(char *name, size_t width)
{
	const struct luge_name_parts parts = luge_name_split(name);
	const char *start = parts.path;
	const char *end = start + strlen(start);

	for (const char *at = start; at && at < parts.own;) {
		const char *next = luge_name_skip_operator(name, at);

		if (next == at)
			next = strchr("<({[", *at) ? luge_name_skip_brackets(at) : at + 1;
		if (at > parts.path + 2 && !strncmp(at, "::", 2) && at[2] != '<' &&
		    (size_t)(end - start) > width)
			start = at - 2;
		at = next;
	}
	memmove(name, start, end - start + 1);
	if (start != parts.path)
		name[0] = name[1] = '.';
}

/* Leaves the function's own name alone, but for the ".." before it if that fits. */
static void keep_own_name(char *name, size_t width)
{
	const struct luge_name_parts parts = luge_name_split(name);
	char *end = name + (luge_name_skip_operator(name, parts.own) - name);

	if (end == parts.own && *end)
		end += 1 + strcspn(end + 1, *end == '{' ? "" : "<([:");
	*end = '\0';
	if (text_width(name) > width)
		memmove(name, parts.own, end - parts.own + 1);
}

/* Takes over `text`, which is visible. */
static char *drop_middle(char *text, size_t width)
{
	const size_t whole = text_width(text);

	if (whole <= width || width < 4)
		return text;

	/* One column more is dropped than need be, in case a wide character straddles the cut. */
	size_t head = (width - 3) / 3;
	size_t dropped = whole - (width - 3);
	const char *cut = advance(text, &head);
	char *shortened = format_text("%.*s..%s", (int)(cut - text), text, advance(cut, &dropped));

	free(text);
	return shortened;
}

char *text_fit(const char *text, size_t width)
{
	return drop_middle(text_visible(text, strlen(text)), width);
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
	if (text_width(fitted) > width)
		keep_own_name(fitted, width);
	return drop_middle(fitted, width);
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
