#include "cli/report/ranking.h"

#include "reader/base/order.h"

#include <stdlib.h>

static int compare_ranks(const void *left, const void *right)
{
	const struct ranking *a = left;
	const struct ranking *b = right;

	return a->figure != b->figure ? order_of(b->figure, a->figure) : order_of(a->item, b->item);
}

void rank(struct ranking *ranks, size_t count)
{
	qsort(ranks, count, sizeof *ranks, compare_ranks);
}
