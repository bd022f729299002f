#include "reader/symbols/inlining.h"

char *inlining_search(struct pool *pool, const char *path, const struct inlining_query *query)
{
	(void)pool;
	(void)path;
	(void)query;
	return NULL;
}
