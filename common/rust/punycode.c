#include "common/rust/punycode.h"

#include <string.h>

enum { BASE = 36, LEAST_THRESHOLD = 1, MOST_THRESHOLD = 26, SKEW = 38, FIRST_DAMPING = 700 };
enum { FIRST_BIAS = 72, FIRST_CODE = 0x80, LAST_CODE = 0x10ffff, LONGEST = 128 };

/* Reads one number of variable length. Digits are a-z, then 0-9. */
static bool read_step(const char **at, const char *end, uint64_t bias, uint64_t *step)
{
	uint64_t weight = 1;

	*step = 0;
	for (uint64_t place = BASE; *at < end && weight <= UINT32_MAX; place += BASE) {
		const unsigned value = luge_rust_digit(*(*at)++);
		const unsigned digit = (value + 26) % BASE;
		uint64_t threshold = place > bias ? place - bias : LEAST_THRESHOLD;

		if (value >= BASE)
			return false;
		if (threshold > MOST_THRESHOLD)
			threshold = MOST_THRESHOLD;
		*step += digit * weight;
		if (digit < threshold)
			return true;
		weight *= BASE - threshold;
	}
	return false;
}

static uint64_t next_bias(uint64_t step, size_t count, bool is_first)
{
	const uint64_t spread = BASE - LEAST_THRESHOLD;
	uint64_t bias = 0;

	step /= is_first ? FIRST_DAMPING : 2;
	for (step += step / count; step > spread * MOST_THRESHOLD / 2; step /= spread)
		bias += BASE;
	return bias + (spread + 1) * step / (step + SKEW);
}

/* Returns the number of characters, or 0 for bad input. */
static size_t decode(struct luge_rust_text text, uint32_t codes[LONGEST])
{
	const char *end = text.bytes + text.size;
	const char *at = end;
	uint64_t code = FIRST_CODE;
	uint64_t bias = FIRST_BIAS;
	uint64_t place = 0;
	size_t count = 0;

	while (at > text.bytes && at[-1] != '_')
		at--;
	if (at == end || at - text.bytes > LONGEST)
		return 0;
	for (; text.bytes + count + 1 < at; count++)
		codes[count] = (unsigned char)text.bytes[count];
	for (bool is_first = true; at < end; is_first = false) {
		uint64_t step;

		if (count == LONGEST || !read_step(&at, end, bias, &step))
			return 0;
		bias = next_bias(step, ++count, is_first);
		code += (place + step) / count;
		place = (place + step) % count;
		if (code > LAST_CODE)
			return 0;
		memmove(codes + place + 1, codes + place, (count - 1 - place) * sizeof *codes);
		codes[place++] = (uint32_t)code;
	}
	return count;
}

static void print_utf8(struct luge_rust_parser *parser, uint32_t code)
{
	static const uint8_t leads[] = { 0x00, 0xc0, 0xe0, 0xf0 };
	int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

	luge_rust_put(parser, (char)(leads[more] | code >> 6 * more));
	while (more--)
		luge_rust_put(parser, (char)(0x80 | (code >> 6 * more & 0x3f)));
}

void luge_rust_print_punycode(struct luge_rust_parser *parser, struct luge_rust_text text)
{
	uint32_t codes[LONGEST] = { 0 };
	const size_t count = decode(text, codes);

	if (!count)
		luge_rust_reject(parser);
	for (size_t i = 0; i < count; i++)
		print_utf8(parser, codes[i]);
}
