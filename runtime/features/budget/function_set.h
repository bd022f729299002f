/* A set of one module's functions, by index, whose members are found without visiting the others.
 * Any thread may change it at any time, without a lock. */
#ifndef LUGE_RUNTIME_FEATURES_BUDGET_FUNCTION_SET_H
#define LUGE_RUNTIME_FEATURES_BUDGET_FUNCTION_SET_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LUGE_NO_FUNCTION UINT32_MAX

struct luge_function_set {
	_Atomic uint64_t *words;   /* a bit for each function */
	_Atomic uint64_t *summary; /* a bit for each of those words that may have a member */
	uint32_t summary_words;
};

/* The words of zeroed memory that an empty set of `count` functions stands in. */
size_t luge_function_set_words(uint32_t count);
struct luge_function_set luge_function_set_in(_Atomic uint64_t *memory, uint32_t count);

/* Sled code, as is the next. A member that a fork has caught half added counts as none, and so is
 * added again. Relaxed: a stale answer puts off an addition until the next, or repeats one. */
static inline bool luge_function_set_has(const struct luge_function_set *set, uint32_t index)
{
	const uint64_t word = atomic_load_explicit(&set->words[index / 64], memory_order_relaxed);
	const uint64_t summary =
		atomic_load_explicit(&set->summary[index / 4096], memory_order_relaxed);

	return word >> index % 64 & summary >> index / 64 % 64 & 1;
}

/* Sequentially consistent, as is removing: that clears a summary's bit and then reads the word, so
 * either it sees the new member, or the bit is set here after it was cleared. */
static inline void luge_function_set_add(const struct luge_function_set *set, uint32_t index)
{
	if (luge_function_set_has(set, index))
		return;
	set->words[index / 64] |= 1ULL << index % 64;
	set->summary[index / 4096] |= 1ULL << index / 64 % 64;
}

void luge_function_set_remove(const struct luge_function_set *set, uint32_t index);

/* The lowest member that is `from` or above, or LUGE_NO_FUNCTION. */
uint32_t luge_function_set_next(const struct luge_function_set *set, uint32_t from);

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares `index` */
#define LUGE_EACH_FUNCTION(index, set)                                                   \
	for (uint32_t index = luge_function_set_next(set, 0); index != LUGE_NO_FUNCTION; \
	     index = luge_function_set_next(set, index + 1))
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
