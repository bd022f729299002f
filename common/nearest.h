/* Finds, among the valid words, the one that a misspelt word was most likely meant to be. */
#ifndef LUGE_COMMON_NEAREST_H
#define LUGE_COMMON_NEAREST_H

/* Start with only `typed` set. `best` is NULL until something has been offered. */
struct luge_nearest {
	const char *typed;
	const char *best;
	unsigned distance;
};

void luge_nearest_offer(struct luge_nearest *search, const char *candidate);

#endif
