#include "reader/symbols/inlining.h"

char *inlining_search(struct pool *pool, const struct binary_file *file,
		      const struct inlining_query *query)
{
	(void)pool;
	(void)file;
	(void)query;
	return NULL;
}
