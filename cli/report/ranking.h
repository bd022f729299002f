/* Sorting by a figure, the largest first. Equal ones keep their order. */
#ifndef LUGE_CLI_REPORT_RANKING_H
#define LUGE_CLI_REPORT_RANKING_H

#include <stddef.h>
#include <stdint.h>

struct ranking {
	uint64_t figure;
	size_t item;
};

void rank(struct ranking *ranks, size_t count);

#endif
