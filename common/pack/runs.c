#include "common/pack/runs.h"

#include <string.h>

enum {
	SHORTEST_RUN = 4,
	HASHED_TOKENS = 6,
	NOT_CACHED = 255,
	LONGEST_LITERAL = 5,
	LONGEST_NUMBER = 3,
	/* After 1 << this many literals in a row, every other place is passed over, and so on. */
	IMPATIENCE_BITS = 6,
};

static uint8_t cache_place(uint32_t token)
{
	return (uint8_t)((uint64_t)(token * 0x9e3779b1U) * NOT_CACHED >> 32);
}

static uint64_t pair_at(const uint32_t *tokens)
{
	uint64_t pair;

	memcpy(&pair, tokens, sizeof pair);
	return pair;
}

static uint16_t *slot_for(struct luge_runs_table *table, const uint32_t *tokens)
{
	const uint64_t hash = pair_at(tokens) * 0x9e3779b97f4a7c15ULL +
			      pair_at(tokens + 2) * 0xc2b2ae3d27d4eb4fULL +
			      pair_at(tokens + 4) * 0x165667b19e3779f9ULL;

	return &table->places[hash >> (64 - LUGE_RUNS_HASH_BITS)];
}

static uint32_t run_length(const uint32_t *earlier, const uint32_t *tokens, uint32_t most)
{
	uint32_t length = 0;

	while (length < most && !((pair_at(earlier + length) ^ pair_at(tokens + length)) |
				  (pair_at(earlier + length + 2) ^ pair_at(tokens + length + 2))))
		length += 4;
	for (bool is_same = true; is_same && length < most; length += is_same)
		is_same = earlier[length] == tokens[length];
	return length < most ? length : most;
}

struct encoder {
	uint8_t *at;
	const uint8_t *end;
	uint32_t cache[NOT_CACHED];
};

static void put_number(struct encoder *encoder, uint32_t number)
{
	for (; number >= 0x80; number >>= 7)
		*encoder->at++ = (uint8_t)(number | 0x80);
	*encoder->at++ = (uint8_t)number;
}

static bool put_series(struct encoder *encoder, const uint32_t *literals, uint32_t count,
		       uint32_t length, uint32_t distance)
{
	if ((size_t)(encoder->end - encoder->at) < count * LONGEST_LITERAL + 3 * LONGEST_NUMBER)
		return false;
	put_number(encoder, count);

	uint8_t *at = encoder->at;

	for (const uint32_t *token = literals; token < literals + count; token++) {
		const uint8_t place = cache_place(*token);
		const bool is_cached = encoder->cache[place] == *token;

		encoder->cache[place] = *token;
		*at = is_cached ? place : NOT_CACHED;
		memcpy(at + 1, token, sizeof *token);
		at += is_cached ? 1 : LONGEST_LITERAL;
	}
	encoder->at = at;
	put_number(encoder, length);
	if (length)
		put_number(encoder, distance);
	return true;
}

size_t luge_runs_encode(struct luge_runs_table *table, const uint32_t *tokens, uint32_t count,
			uint8_t *code, size_t room)
{
	struct encoder encoder = { .at = code, .end = code + room };
	uint32_t coded = 0;

	for (uint32_t at = 0; at + HASHED_TOKENS <= count;) {
		uint16_t *slot = slot_for(table, tokens + at);
		uint32_t earlier = *slot;
		uint32_t length =
			earlier < at ? run_length(tokens + earlier, tokens + at, count - at) : 0;

		*slot = (uint16_t)at;
		if (length < SHORTEST_RUN) {
			at += 1 + ((at - coded) >> IMPATIENCE_BITS);
			continue;
		}
		for (; at > coded && earlier && tokens[at - 1] == tokens[earlier - 1]; length++) {
			at--;
			earlier--;
		}
		if (!put_series(&encoder, tokens + coded, at - coded, length, at - earlier))
			return 0;
		coded = at += length;
	}
	return put_series(&encoder, tokens + coded, count - coded, 0, 0)
		       ? (size_t)(encoder.at - code)
		       : 0;
}

struct decoder {
	const uint8_t *at;
	const uint8_t *end;
	uint32_t cache[NOT_CACHED];
};

/* UINT32_MAX if there is none. */
static uint32_t get_number(struct decoder *decoder)
{
	uint32_t number = 0;

	for (unsigned i = 0; i < LONGEST_NUMBER && decoder->at < decoder->end; i++) {
		const uint8_t byte = *decoder->at++;

		number |= (byte & 0x7fU) << 7 * i;
		if (byte < 0x80)
			return number;
	}
	return UINT32_MAX;
}

static bool get_literals(struct decoder *decoder, uint32_t *tokens, uint32_t count)
{
	for (uint32_t *token = tokens; token < tokens + count; token++) {
		const size_t left = (size_t)(decoder->end - decoder->at);

		if (left && *decoder->at != NOT_CACHED) {
			*token = decoder->cache[*decoder->at++];
			continue;
		}
		if (left < LONGEST_LITERAL)
			return false;
		memcpy(token, decoder->at + 1, sizeof *token);
		decoder->cache[cache_place(*token)] = *token;
		decoder->at += LONGEST_LITERAL;
	}
	return true;
}

/* A run may overlap itself, and then repeats. */
static void copy_run(uint32_t *tokens, uint32_t length, uint32_t distance)
{
	const uint32_t *earlier = tokens - distance;

	if (distance < LUGE_RUNS_SLACK) {
		for (uint32_t i = 0; i < length; i++)
			tokens[i] = earlier[i];
		return;
	}
	for (uint32_t i = 0; i < length; i += LUGE_RUNS_SLACK)
		memcpy(tokens + i, earlier + i, LUGE_RUNS_SLACK * sizeof *tokens);
}

bool luge_runs_decode(const uint8_t *code, size_t size, uint32_t *tokens, uint32_t count)
{
	struct decoder decoder = { .at = code, .end = code + size };

	for (uint32_t done = 0;;) {
		const uint32_t literals = get_number(&decoder);

		if (literals > count - done || !get_literals(&decoder, tokens + done, literals))
			return false;
		done += literals;

		const uint32_t length = get_number(&decoder);

		if (!length)
			return done == count && decoder.at == decoder.end;

		const uint32_t distance = get_number(&decoder);

		if (length > count - done || !distance || distance > done)
			return false;
		copy_run(tokens + done, length, distance);
		done += length;
	}
}
