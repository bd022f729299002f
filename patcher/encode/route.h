/* What a patched sled calls. */
#ifndef LUGE_PATCHER_ENCODE_ROUTE_H
#define LUGE_PATCHER_ENCODE_ROUTE_H

#include <stdint.h>

enum luge_route {
	LUGE_ROUTE_OFF,
	LUGE_ROUTE_FAST,    /* the trampoline for its kind, which only records */
	LUGE_ROUTE_GENERAL, /* the trampoline that can do anything */
	LUGE_ROUTE_COARSE,  /* as the fast one, but it reads no clock */
	LUGE_ROUTE_TREE,    /* the trampoline that only adds to a call tree */
	LUGE_ROUTE_COARSE_TREE,
	LUGE_ROUTES,
};

/* By route; those of LUGE_ROUTE_OFF are not used. All zero is none. */
struct luge_targets {
	uint64_t entry[LUGE_ROUTES];
	uint64_t exit[LUGE_ROUTES]; /* tail calls too */
};

static inline uint64_t luge_general_target(const struct luge_targets *targets)
{
	return targets->entry[LUGE_ROUTE_GENERAL];
}

/* A patched sled holds a tag, which its trampoline finds by the return address: the function's id
 * shifted left by 2, and below it 1 for an entry, 2 for an exit or 3 for a tail call. A sled with
 * one of these bits always takes the general route. */
#define LUGE_TAG_ARGUMENT 0x80000000U    /* the entry logs its first argument */
#define LUGE_TAG_CONDITIONAL 0x40000000U /* the tail call may not be taken */
#define LUGE_TAG_TRAITS (LUGE_TAG_ARGUMENT | LUGE_TAG_CONDITIONAL)

/* No sled has this bit. The runtime sets it in its own copy for a function that reads no clock. */
#define LUGE_TAG_COARSE 0x20000000U

/* The id and the kind. */
static inline uint32_t luge_tag_head(uint32_t tag)
{
	return tag & ~(LUGE_TAG_TRAITS | LUGE_TAG_COARSE);
}

static inline uint32_t luge_tag_id(uint32_t tag)
{
	return luge_tag_head(tag) >> 2;
}

#endif
