#include "runtime/features/budget/function_set.h"

static uint32_t summary_words(uint32_t count)
{
	return count / 4096 + 1;
}

size_t luge_function_set_words(uint32_t count)
{
	return summary_words(count) + count / 64 + 1;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the set writes to it */
struct luge_function_set luge_function_set_in(_Atomic uint64_t *memory, uint32_t count)
{
	return (struct luge_function_set){ memory + summary_words(count), memory,
					   summary_words(count) };
}

void luge_function_set_remove(const struct luge_function_set *set, uint32_t index)
{
	_Atomic uint64_t *word = &set->words[index / 64];
	const uint64_t summary_bit = 1ULL << index / 64 % 64;
	const uint64_t others = ~(1ULL << index % 64);

	if (atomic_fetch_and(word, others) & others)
		return;
	set->summary[index / 4096] &= ~summary_bit;
	if (*word)
		set->summary[index / 4096] |= summary_bit;
}

uint32_t luge_function_set_next(const struct luge_function_set *set, uint32_t from)
{
	while (from / 4096 < set->summary_words) {
		const uint64_t words_ahead = set->summary[from / 4096] >> from / 64 % 64;

		if (!words_ahead) {
			from = (from / 4096 + 1) * 4096;
			continue;
		}
		if (!(words_ahead & 1))
			from = (from / 64 + (uint32_t)__builtin_ctzll(words_ahead)) * 64;

		const uint64_t ahead = set->words[from / 64] >> from % 64;

		if (ahead)
			return from + (uint32_t)__builtin_ctzll(ahead);
		from = (from / 64 + 1) * 64;
	}
	return LUGE_NO_FUNCTION;
}
