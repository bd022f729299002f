/* Codes a sequence of tokens as literals and as references to earlier runs.
 *
 * The code is a series of: a count of literals, those literals, the length of a run, and unless
 * that is 0, how far back it begins. The three numbers are LEB128. A literal is one byte, the place
 * of that token in a cache, or else 255 and the token, which then takes its place there. */
#ifndef LUGE_COMMON_PACK_RUNS_H
#define LUGE_COMMON_PACK_RUNS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	LUGE_RUNS_HASH_BITS = 12,
	LUGE_RUNS_SLACK = 8, /* tokens past the end that either side may touch */
};

/* Where each hash was last seen. It need not be cleared between uses. */
struct luge_runs_table {
	uint16_t places[1 << LUGE_RUNS_HASH_BITS];
};

/* For 65,535 tokens at most. Returns the size of the code, or 0 if it does not fit. */
size_t luge_runs_encode(struct luge_runs_table *table, const uint32_t *tokens, uint32_t count,
			uint8_t *code, size_t room);

/* Returns whether the code, which may be any bytes, gives exactly `count` tokens. */
bool luge_runs_decode(const uint8_t *code, size_t size, uint32_t *tokens, uint32_t count);

#endif
