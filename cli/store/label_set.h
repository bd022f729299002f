/* Labels, which say whose a run is. */
#ifndef LUGE_CLI_STORE_LABEL_SET_H
#define LUGE_CLI_STORE_LABEL_SET_H

#include <stdbool.h>
#include <stddef.h>

/* Every run has the first three, each in a column of its own. */
enum { LABEL_HOST, LABEL_PROGRAM, LABEL_BUILD, OWN_LABELS };
extern const char *const own_label_names[OWN_LABELS];

enum { MOST_LABELS = 20, LONGEST_LABEL_NAME = 64, LONGEST_LABEL_VALUE = 1024 };

struct label {
	char *name;
	char *value;
	int own; /* which of those it is, or else OWN_LABELS */
};

/* Starts zeroed. */
struct label_set {
	struct label items[MOST_LABELS];
	size_t count;
};

/* Takes NAME=VALUE as typed, and ends the program if it is wrong or one too many. */
void label_set_add(struct label_set *set, const char *text);

/* The first of that name, or NULL. */
const struct label *label_set_find(const struct label_set *set, const char *name);

/* For two equal sets in which just one name stands twice: leaves its first value to `old` and its
 * second to `new`. Returns false for any others. */
bool label_set_split(struct label_set *old, struct label_set *new);

void label_set_free(struct label_set *set);

#endif
