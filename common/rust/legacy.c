#include "common/rust/legacy.h"

#include <string.h>

static struct luge_rust_text read_part(struct luge_rust_parser *parser)
{
	return luge_rust_read_bytes(parser, luge_rust_read_size(parser));
}

/* "h" and 16 hex digits. A real hash has several different ones, unlike a chance C++ name. */
static bool is_hash(struct luge_rust_text part)
{
	unsigned seen = 0;
	int kinds = 0;

	if (part.size != 17 || part.bytes[0] != 'h')
		return false;
	for (size_t i = 1; i < part.size; i++) {
		const unsigned digit = luge_rust_digit(part.bytes[i]);

		if (digit >= 16)
			return false;
		kinds += !(seen >> digit & 1);
		seen |= 1u << digit;
	}
	return kinds >= 5;
}

/* The character that stands between two dollar signs, or 0. */
static char unescape(const char *code, size_t size)
{
	static const char named[][4] = { "@SP", "*BP", "&RF", "<LT", ">GT", "(LP", ")RP", ",C" };

	for (size_t i = 0; i < sizeof named / sizeof *named; i++)
		if (size == strlen(named[i] + 1) && !memcmp(code, named[i] + 1, size))
			return named[i][0];
	if (size != 3 || code[0] != 'u' || luge_rust_digit(code[2]) >= 16)
		return '\0';

	const unsigned value = luge_rust_digit(code[1]) * 16 + luge_rust_digit(code[2]);

	return (char)(value >= ' ' && value < 0x7f ? value : 0);
}

static void print_part(struct luge_rust_parser *parser, struct luge_rust_text part)
{
	const char *at = part.bytes;
	const char *end = at + part.size;

	/* The underscore is there only because a part may not start with an escape. */
	at += part.size >= 2 && !memcmp(at, "_$", 2);
	while (at < end) {
		if (*at == '$') {
			const char *close = memchr(at + 1, '$', end - at - 1);
			const char c = (char)(close ? unescape(at + 1, close - at - 1) : 0);

			if (!c)
				break;
			luge_rust_put(parser, c);
			at = close + 1;
		} else if (*at == '.' && at + 1 < end && at[1] == '.') {
			luge_rust_print(parser, "::");
			at += 2;
		} else {
			luge_rust_put(parser, *at++);
		}
	}
	luge_rust_print_text(parser, (struct luge_rust_text){ at, end - at });
}

void luge_rust_print_legacy(struct luge_rust_parser *parser)
{
	struct luge_rust_text last = { 0 };
	size_t count = 0;

	for (; !parser->stopped && !luge_rust_accept(parser, 'E'); count++)
		last = read_part(parser);
	if (count < 2 || !is_hash(last) ||
	    (luge_rust_peek(parser) && luge_rust_peek(parser) != '.'))
		luge_rust_reject(parser);
	parser->at = 0;
	for (size_t i = 0; i + 1 < count; i++) {
		luge_rust_print(parser, i ? "::" : "");
		print_part(parser, read_part(parser));
	}
}
