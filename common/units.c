#include "common/units.h"

#include "common/typography.h"

#include <stddef.h>

struct unit {
	const char *spellings; /* lower case, each ended by '|' */
	uint64_t factor;
};

static bool is_one_of(const char *text, const char *spellings)
{
	text = luge_skip_spaces(text);
	while (*spellings) {
		size_t same = 0;

		while (text[same] && spellings[same] != '|' &&
		       luge_lower(text[same]) == spellings[same])
			same++;
		if (spellings[same] == '|' && !*luge_skip_spaces(text + same))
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

	for (text = luge_skip_spaces(text);; text++) {
		if (*text == '.' && !in_fraction) {
			in_fraction = true;
			continue;
		}
		if (!luge_is_digit(*text))
			break;
		any_digit = true;
		if (__builtin_mul_overflow(digits, 10, &digits) ||
		    __builtin_add_overflow(digits, (uint64_t)(*text - '0'), &digits) ||
		    (in_fraction && __builtin_mul_overflow(divisor, 10, &divisor)))
			return false;
	}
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
		{ "|b|byte|bytes|", 1 },        { "k|kb|ki|kib|", 1ULL << 10 },
		{ "m|mb|mi|mib|", 1ULL << 20 }, { "g|gb|gi|gib|", 1ULL << 30 },
		{ "t|tb|ti|tib|", 1ULL << 40 }, { NULL, 0 },
	};

	return parse_quantity(text, units, bytes);
}

bool luge_parse_time(const char *text, uint64_t *ns)
{
	static const struct unit units[] = {
		{ "ns|nsec|", 1 },
		{ "us|usec|\xc2\xb5s|\xce\xbcs|", 1000 },
		{ "ms|msec|", 1000000 },
		{ "s|sec|secs|second|seconds|", 1000000000 },
		{ "m|min|mins|minute|minutes|", 60 * 1000000000ULL },
		{ "h|hour|hours|", 3600 * 1000000000ULL },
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
