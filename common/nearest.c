#include "common/nearest.h"

#include <string.h>

enum { COMPARED = 64 };

static unsigned least(unsigned a, unsigned b)
{
	return a < b ? a : b;
}

/* Edits that turn one word into the other, a swap of neighbours counting as one. */
static unsigned edit_distance(const char *a, const char *b)
{
	const size_t a_size = strnlen(a, COMPARED);
	const size_t b_size = strnlen(b, COMPARED);
	unsigned rows[3][COMPARED + 1] = { { 0 } };

	for (size_t j = 0; j <= b_size; j++)
		rows[0][j] = (unsigned)j;
	for (size_t i = 1; i <= a_size; i++) {
		unsigned *row = rows[i % 3];
		const unsigned *above = rows[(i - 1) % 3];

		row[0] = (unsigned)i;
		for (size_t j = 1; j <= b_size; j++) {
			const unsigned differs = (a[i - 1] | 0x20) != (b[j - 1] | 0x20);

			row[j] = least(least(above[j], row[j - 1]) + 1, above[j - 1] + differs);
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				row[j] = least(row[j], rows[(i - 2) % 3][j - 2] + 1);
		}
	}
	return rows[a_size % 3][b_size];
}

void luge_nearest_offer(struct luge_nearest *search, const char *candidate)
{
	const size_t typed_size = strlen(search->typed);
	unsigned distance = edit_distance(search->typed, candidate);

	if (typed_size >= 3 && !strncmp(search->typed, candidate, typed_size))
		distance = least(distance, 1);
	if (!search->best || distance < search->distance) {
		search->best = candidate;
		search->distance = distance;
	}
}

bool luge_nearest_is_close(const struct luge_nearest *search)
{
	enum { SHORTEST_WITH_TWO_SLIPS = 6 };

	return search->best &&
	       search->distance <= (strlen(search->best) < SHORTEST_WITH_TWO_SLIPS ? 1U : 2U);
}
