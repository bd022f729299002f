/* What the two manglings share: a place in the symbol, and the name so far. */
#ifndef LUGE_COMMON_RUST_PARSER_H
#define LUGE_COMMON_RUST_PARSER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct luge_rust_text {
	const char *bytes;
	size_t size;
};

/* Once `stopped`, every function here and in the grammars does nothing, so that callers need not
 * check each step. */
struct luge_rust_parser {
	struct luge_rust_text symbol; /* without its prefix */
	size_t at;
	const char *name;
	char *out; /* where it goes on */
	size_t room;
	bool stopped; /* by bad input or for want of room */
	bool is_bad;
	bool is_muted;
	unsigned depth;
	uint64_t lifetimes; /* bound by the `for<...>` that enclose this place */
};

void luge_rust_reject(struct luge_rust_parser *parser);

/* Ends the name here with "...", or rejects the symbol if there is no name yet. */
void luge_rust_cut_short(struct luge_rust_parser *parser);

/* The next character, or 0 at the end. */
char luge_rust_peek(const struct luge_rust_parser *parser);
char luge_rust_next(struct luge_rust_parser *parser);
bool luge_rust_accept(struct luge_rust_parser *parser, char wanted);

/* A decimal size, which is never more than the symbol's; and that many bytes. */
size_t luge_rust_read_size(struct luge_rust_parser *parser);
struct luge_rust_text luge_rust_read_bytes(struct luge_rust_parser *parser, size_t size);

void luge_rust_put(struct luge_rust_parser *parser, char c);
void luge_rust_print(struct luge_rust_parser *parser, const char *text);
void luge_rust_print_text(struct luge_rust_parser *parser, struct luge_rust_text text);

/* The value of a digit in the order 0-9, a-z, A-Z, or 62 for any other character. */
unsigned luge_rust_digit(char c);

#endif
