/* A range of addresses in this process. */
#ifndef LUGE_PATCHER_RANGE_H
#define LUGE_PATCHER_RANGE_H

#include <stdbool.h>
#include <stdint.h>

struct luge_range {
	uintptr_t start;
	uintptr_t end; /* just past it */
};

static inline bool luge_range_holds(struct luge_range range, uintptr_t address)
{
	return address >= range.start && address < range.end;
}

#endif
