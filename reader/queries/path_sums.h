/* All that a profile says of each call path, for some threads, from call trees or from events. A
 * thread's events can be read bit by bit while its file grows or its ring turns. */
#ifndef LUGE_READER_QUERIES_PATH_SUMS_H
#define LUGE_READER_QUERIES_PATH_SUMS_H

#include "reader/queries/tree.h"

/* How far a thread's events have been read. It holds for any later state or copy of the file. All
 * zero is the start. */
struct bookmark {
	uint64_t sequence; /* of a block */
	uint64_t events;   /* the entries and exits of that block that have been counted */
	uint64_t ns;       /* time has been charged up to here */
};

struct summed_thread {
	size_t thread;
	struct bookmark bookmark; /* a call tree has none, and is read whole */
};

/* Beside a node of the tree. */
struct path_extremes {
	uint64_t exits;
	uint64_t min_ns; /* of the calls that have ended; UINT64_MAX if none has */
	uint64_t max_ns;
};

struct path_sums {
	struct tree tree;
	struct path_extremes *extremes; /* one for each node */
	struct bookmark *bookmarks;     /* where each of the threads has now been read to */
	struct walk_totals totals;      /* only `last_ns`, late ticks and unsure waits are set */
	uint64_t blocks_read;
	uint64_t blocks_missed; /* overwritten since the bookmarks */
};

/* Sums what follows the bookmarks. The walker must select everything, and the file have no
 * `since_ns`. Returns NULL, with `*error` set, on failure. */
struct path_sums *path_sums_build(struct walker *walker, const struct summed_thread *threads,
				  size_t count, struct read_error *error);

/* Accepts NULL. */
void path_sums_free(struct path_sums *sums);

#endif
