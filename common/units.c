#include "common/units.h"

#include <stddef.h>

struct unit {
	const char *spellings; /* lower case, each ended by '|' */
	uint64_t factor;
};

static int lower(char c)
{
	return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static bool is_one_of(const char *text, const char *spellings)
{
	while (*spellings) {
		size_t same = 0;

		while (text[same] && spellings[same] != '|' && lower(text[same]) == spellings[same])
			same++;
		if (!text[same] && spellings[same] == '|')
			return true;
		while (*spellings++ != '|')
			continue;
	}
	return false;
}

static bool parse_quantity(const char *text, const struct unit *units, uint64_t *result)
{
	uint64_t digits = 0;
	uint64_t divisor = 1;
	bool in_fraction = false;
	bool any_digit = false;

	for (;; text++) {
		if (*text == '.' && !in_fraction) {
			in_fraction = true;
			continue;
		}
		if (*text < '0' || *text > '9')
			break;
		any_digit = true;
		if (__builtin_mul_overflow(digits, 10, &digits) ||
		    __builtin_add_overflow(digits, (uint64_t)(*text - '0'), &digits) ||
		    (in_fraction && __builtin_mul_overflow(divisor, 10, &divisor)))
			return false;
	}
	while (*text == ' ')
		text++;
	for (; any_digit && units->spellings; units++) {
		if (!is_one_of(text, units->spellings))
			continue;
		const double fraction = (double)(digits % divisor) / (double)divisor;
		const uint64_t part = (uint64_t)(fraction * (double)units->factor + 0.5);

		return !__builtin_mul_overflow(digits / divisor, units->factor, result) &&
		       !__builtin_add_overflow(*result, part, result);
	}
	return false;
}

bool luge_parse_size(const char *text, uint64_t *bytes)
{
	static const struct unit units[] = {
		{ "|b|", 1 },
		{ "k|kb|kib|", 1ULL << 10 },
		{ "m|mb|mib|", 1ULL << 20 },
		{ "g|gb|gib|", 1ULL << 30 },
		{ "t|tb|tib|", 1ULL << 40 },
		{ NULL, 0 },
	};

	return parse_quantity(text, units, bytes);
}

bool luge_parse_time(const char *text, uint64_t *ns)
{
	static const struct unit units[] = {
		{ "ns|nsec|", 1 },
		{ "us|usec|\xc2\xb5s|\xce\xbcs|", 1000 },
		{ "ms|msec|", 1000000 },
		{ "s|sec|", 1000000000 },
		{ "m|min|", 60 * 1000000000ULL },
		{ "h|", 3600 * 1000000000ULL },
		{ NULL, 0 },
	};

	if (is_one_of(text, "0|")) {
		*ns = 0;
		return true;
	}
	return parse_quantity(text, units, ns);
}

bool luge_parse_percent(const char *text, uint64_t *millionths)
{
	static const struct unit units[] = { { "|%|", 10000 }, { NULL, 0 } };

	return parse_quantity(text, units, millionths);
}

bool luge_parse_switch(const char *text, bool *on)
{
	*on = is_one_of(text, "1|true|yes|on|");
	return *on || is_one_of(text, "0|false|no|off|");
}
