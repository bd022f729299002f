/* What a patched sled calls. */
#ifndef LUGE_PATCHER_ENCODE_ROUTE_H
#define LUGE_PATCHER_ENCODE_ROUTE_H

#include <stdint.h>

enum luge_route {
	LUGE_ROUTE_OFF,
	LUGE_ROUTE_FAST,    /* the trampoline for its kind, which only records */
	LUGE_ROUTE_GENERAL, /* the trampoline that can do anything */
};

struct luge_targets {
	uint64_t entry;
	uint64_t exit; /* tail calls too */
	uint64_t general;
};

/* A patched sled holds a tag, which its trampoline finds by the return address: the function's id
 * shifted left by 2, and below it 1 for an entry, 2 for an exit or 3 for a tail call. A sled with
 * one of these bits always takes the general route. */
#define LUGE_TAG_ARGUMENT 0x80000000U    /* the entry logs its first argument */
#define LUGE_TAG_CONDITIONAL 0x40000000U /* the tail call may not be taken */
#define LUGE_TAG_TRAITS (LUGE_TAG_ARGUMENT | LUGE_TAG_CONDITIONAL)

static inline uint32_t luge_tag_id(uint32_t tag)
{
	return (tag & ~LUGE_TAG_TRAITS) >> 2;
}

#endif
