/* Which functions the compiler inlined, by a binary's DWARF. Without libdw, no binary has any. */
#ifndef LUGE_READER_SYMBOLS_INLINING_H
#define LUGE_READER_SYMBOLS_INLINING_H

#include "reader/base/pool.h"
#include "reader/symbols/binary_file.h"

#include <stdint.h>

/* A name here is a symbol, or where the DWARF has none, a name without its scopes. The callbacks
 * may fail through the pool's trap. */
struct inlining_query {
	void *context;
	/* Asked of every function that the DWARF describes: whether to look inside it. */
	bool (*is_host)(void *context, uint64_t address);
	bool (*is_wanted)(void *context, const char *name);
};

/* The name of the first host that holds an inlined call of a wanted function, in the pool; or NULL.
 * It fails through the pool's trap. */
char *inlining_search(struct pool *pool, const struct binary_file *file,
		      const struct inlining_query *query);

#endif
