#include "cli/core/words.h"

#include "cli/core/memory.h"

#include <fnmatch.h>
#include <string.h>

void words_add(struct words *words, const char *word)
{
	words->items = reserve(words->items, &words->capacity, words->count + 2, sizeof(char *));
	words->items[words->count++] = (char *)word;
}

void words_add_list(struct words *words, char *const *list)
{
	for (; list && *list; list++)
		words_add(words, *list);
}

void words_split(struct words *words, char *text, const char *separators)
{
	for (char *piece; (piece = strsep(&text, separators));)
		if (*piece)
			words_add(words, piece);
}

bool words_contain(const struct words *words, const char *word)
{
	for (size_t i = 0; i < words->count; i++)
		if (!strcmp(words->items[i], word))
			return true;
	return false;
}

bool word_matches(const char *word, const char *const *globs)
{
	for (; *globs; globs++)
		if (!fnmatch(*globs, word, 0))
			return true;
	return false;
}

bool any_word_matches(char *const *list, const char *const *globs)
{
	for (; *list; list++)
		if (word_matches(*list, globs))
			return true;
	return false;
}
