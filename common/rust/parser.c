#include "common/rust/parser.h"

void luge_rust_reject(struct luge_rust_parser *parser)
{
	if (!parser->stopped)
		parser->stopped = parser->is_bad = true;
}

void luge_rust_cut_short(struct luge_rust_parser *parser)
{
	if (parser->out == parser->name)
		luge_rust_reject(parser);
	parser->is_muted = false;
	luge_rust_print(parser, "...");
	parser->stopped = true;
}

char luge_rust_peek(const struct luge_rust_parser *parser)
{
	if (parser->stopped || parser->at >= parser->symbol.size)
		return '\0';
	return parser->symbol.bytes[parser->at];
}

char luge_rust_next(struct luge_rust_parser *parser)
{
	const char c = luge_rust_peek(parser);

	if (c)
		parser->at++;
	else
		luge_rust_reject(parser);
	return c;
}

bool luge_rust_accept(struct luge_rust_parser *parser, char wanted)
{
	return luge_rust_peek(parser) == wanted && luge_rust_next(parser);
}

unsigned luge_rust_digit(char c)
{
	if (c >= '0' && c <= '9')
		return c - '0';
	if (c >= 'a' && c <= 'z')
		return c - 'a' + 10;
	return c >= 'A' && c <= 'Z' ? c - 'A' + 36 : 62;
}

size_t luge_rust_read_size(struct luge_rust_parser *parser)
{
	size_t size = luge_rust_digit(luge_rust_next(parser));

	if (size >= 10)
		luge_rust_reject(parser);
	while (size && luge_rust_digit(luge_rust_peek(parser)) < 10) {
		size = size * 10 + luge_rust_digit(luge_rust_next(parser));
		if (size > parser->symbol.size)
			luge_rust_reject(parser);
	}
	return size;
}

struct luge_rust_text luge_rust_read_bytes(struct luge_rust_parser *parser, size_t size)
{
	if (size > parser->symbol.size - parser->at)
		luge_rust_reject(parser);
	if (parser->stopped)
		return (struct luge_rust_text){ "", 0 };
	parser->at += size;
	return (struct luge_rust_text){ parser->symbol.bytes + parser->at - size, size };
}

void luge_rust_put(struct luge_rust_parser *parser, char c)
{
	if (parser->is_muted)
		return;
	parser->stopped |= !parser->room;
	if (!parser->stopped) {
		*parser->out++ = c;
		parser->room--;
	}
}

void luge_rust_print_text(struct luge_rust_parser *parser, struct luge_rust_text text)
{
	for (size_t i = 0; i < text.size; i++)
		luge_rust_put(parser, text.bytes[i]);
}

void luge_rust_print(struct luge_rust_parser *parser, const char *text)
{
	while (*text)
		luge_rust_put(parser, *text++);
}
