/* A growing list of strings, such as a command line. It borrows the strings. */
#ifndef LUGE_CLI_CORE_WORDS_H
#define LUGE_CLI_CORE_WORDS_H

#include <stdbool.h>
#include <stddef.h>

/* Starts zeroed. `items` is NULL-ended once anything has been added. */
struct words {
	char **items;
	size_t count;
	size_t capacity;
};

void words_add(struct words *words, const char *word);

/* `list` is NULL-ended, and may be NULL. */
void words_add_list(struct words *words, char *const *list);

#define WORDS_ADD(words, ...) words_add_list(words, (char *const[]){ __VA_ARGS__, NULL })

/* Adds the non-empty pieces of `text`, which it cuts in place. */
void words_split(struct words *words, char *text, const char *separators);

bool words_contain(const struct words *words, const char *word);

/* Whether one of the shell patterns in `globs`, which is NULL-ended, matches `word`. */
bool word_matches(const char *word, const char *const *globs);

#define WORD_MATCHES(word, ...) word_matches(word, (const char *const[]){ __VA_ARGS__, NULL })

/* The same for any word of `list`, which is NULL-ended. */
bool any_word_matches(char *const *list, const char *const *globs);

#define ANY_WORD_MATCHES(list, ...) \
	any_word_matches(list, (const char *const[]){ __VA_ARGS__, NULL })

#endif
