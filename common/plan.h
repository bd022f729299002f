/* A plan gives sleds to an image that has none. The command makes it for the addresses at which the
 * image and the plan lie in one process. It holds stubs, which are ordinary sleds among copies of
 * the image's instructions, and the patches that lead from the image to them.
 *
 * A command and a runtime of different releases may meet, so any change here needs a new version,
 * and the command must go on making the old ones. */
#ifndef LUGE_COMMON_PLAN_H
#define LUGE_COMMON_PLAN_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { LUGE_PLAN_VERSION = 1, LUGE_PLAN_PAGE = 1 << 16, LUGE_PLAN_LONGEST_PATCH = 5 };

enum { LUGE_PLAN_REQUEST_SIZE = 4608 }; /* of the text that asks for one: see channel.h */

/* Stands at the start. The 32-bit places count from there, and rise in this order. */
struct luge_plan {
	uint32_t version;
	uint32_t size;
	uint64_t bias;  /* of the image */
	uint32_t stubs; /* this and the next are multiples of LUGE_PLAN_PAGE */
	uint32_t stubs_end;
	uint32_t functions;
	uint32_t function_count; /* one more row ends the last function's patches */
	uint32_t patches;
	uint32_t sites;
	uint32_t site_count;
	uint32_t names;
	uint32_t unwind_table; /* laid out as .eh_frame_hdr is, for the stubs and the hops */
};

enum luge_plan_state {
	LUGE_PLAN_UNWANTED,
	LUGE_PLAN_WANTED,    /* its patches are to be written */
	LUGE_PLAN_PERMANENT, /* the runtime has written them, and they stay */
};

struct luge_plan_function {
	uint32_t address; /* as linked */
	uint32_t size;
	uint32_t name; /* from `names`; 0 if it has none */
	uint32_t first_patch;
	uint32_t state; /* enum luge_plan_state, which the runtime sets */
};

/* Those of a function stand together, its entry first. */
struct luge_plan_site {
	uint32_t place;
	uint32_t function : 30;
	uint32_t kind : 2; /* enum luge_sled_kind */
};

/* A function's patches are written all together, or not at all. */
struct luge_plan_patch {
	uint32_t address; /* as linked */
	/* So many bytes from there are instructions that a stub replaces. No thread may stand among
	 * them while the patches are written, unless at `address` itself with a `size` above 0. */
	uint32_t moved;
	uint8_t size;
	uint8_t is_hop; /* no thread may stand at it while the patches are undone */
	uint8_t original[LUGE_PLAN_LONGEST_PATCH];
	uint8_t patched[LUGE_PLAN_LONGEST_PATCH];
};

/* A row of the unwind table. Both count from the table's start, and the rows are sorted. */
struct luge_plan_unwind_row {
	int32_t code;
	int32_t description;
};

struct luge_plan_unwind_table {
	uint8_t version;
	uint8_t encodings[3];
	int32_t descriptions;
	uint32_t count;
	struct luge_plan_unwind_row rows[];
};

#define LUGE_PLAN_PART(plan, part) ((void *)((uintptr_t)(plan) + (plan)->part))

/* Whether the image, whose byte at the linked address 0 would be at `origin`, has the bytes that
 * `function`'s patches write, or else those that they replace. */
static inline bool luge_plan_matches(const struct luge_plan *plan,
				     const struct luge_plan_function *function, uintptr_t origin,
				     bool is_patched)
{
	const struct luge_plan_patch *patches = LUGE_PLAN_PART(plan, patches);

	for (uint32_t i = function->first_patch; i < function[1].first_patch; i++)
		if (memcmp((const void *)(origin + patches[i].address),
			   is_patched ? patches[i].patched : patches[i].original,
			   patches[i].size) != 0)
			return false;
	return true;
}

/* Writes the function's patches there, or undoes them. */
static inline void luge_plan_write(const struct luge_plan *plan,
				   const struct luge_plan_function *function, uintptr_t origin,
				   bool is_patched)
{
	const struct luge_plan_patch *patches = LUGE_PLAN_PART(plan, patches);

	for (uint32_t i = function->first_patch; i < function[1].first_patch; i++)
		memcpy((void *)(origin + patches[i].address),
		       is_patched ? patches[i].patched : patches[i].original, patches[i].size);
}

#endif
