/* Finds, among the valid words, the one that a misspelt word was most likely meant to be. */
#ifndef LUGE_COMMON_NEAREST_H
#define LUGE_COMMON_NEAREST_H

#include <stdbool.h>

/* Start with only `typed` set. `best` is NULL until something has been offered. */
struct luge_nearest {
	const char *typed;
	const char *best;
	unsigned distance;
};

void luge_nearest_offer(struct luge_nearest *search, const char *candidate);

/* Whether `best` is near enough for the typed word to be a slip, and not some other word. */
bool luge_nearest_is_close(const struct luge_nearest *search);

#endif
