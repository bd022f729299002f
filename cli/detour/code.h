/* All the code of one file without sleds, as the steps of the analysis fill it in. Addresses are as
 * linked.
 *
 * A region is what one symbol or one frame description covers, or a gap between such. A function is
 * the region that it is entered at, and any that are tied to it by jumps, such as its cold part. */
#ifndef LUGE_CLI_DETOUR_CODE_H
#define LUGE_CLI_DETOUR_CODE_H

#include "cli/detour/frames.h"
#include "cli/inspect/operation.h"

/* Why a function is not traced. */
enum doubt {
	DOUBT_NONE,
	DOUBT_NO_ROOM,
	DOUBT_UNDECODED,
	DOUBT_INDIRECT_JUMP,
	DOUBT_UNREACHED_CODE,
	DOUBT_SHARED_CODE,
	DOUBT_OWN_ADDRESS,
	DOUBT_STACK_SWITCH,
	DOUBT_NO_SIZE,
	DOUBT_KINDS,
};

enum mark {
	/* Something leads to it that cannot be redirected, such as a return or a table. */
	MARK_ANCHORED = 1 << 0,
	MARK_LONG_TARGET = 1 << 1,  /* of a branch that can reach a stub */
	MARK_SHORT_TARGET = 1 << 2, /* of one that cannot */
	MARK_PADDING = 1 << 3,      /* it never runs */
	MARK_DATA = 1 << 4,
	MARK_ENTRY = 1 << 5, /* the entry's sled goes before it */
	MARK_EXIT = 1 << 6,  /* a return or a tail call */
	MARK_MOVED = 1 << 7, /* a stub has its copy */
	MARK_ANY_TARGET = MARK_ANCHORED | MARK_LONG_TARGET | MARK_SHORT_TARGET,
};

struct insn {
	struct operation op;
	uint32_t address;
	uint32_t region;
	uint8_t marks;
	uint8_t stack; /* enum stack_state */
};

enum region_kind { REGION_GAP, REGION_LINKAGE, REGION_FUNCTION };

enum { NO_REGION = UINT32_MAX };

struct region {
	uint32_t start;
	uint32_t end;
	const uint8_t *bytes;
	const char *name;          /* or NULL */
	const struct frame *frame; /* or NULL */
	struct insn *first;
	struct insn *last; /* just after it */
	/* The parts of a function form a list from its head, which in the end is its entry. */
	uint32_t head;
	uint32_t next;
	uint8_t kind;     /* enum region_kind */
	uint8_t doubt;    /* enum doubt */
	bool is_fragment; /* only a jump from its function can lead to it */
	bool is_global;
	bool is_support; /* no part of the program proper: it is neither traced nor counted */
	bool is_called;
	bool is_pointed_at;
	bool is_continued_at_start; /* by a jump from another part of its function */
	bool uses_red_zone;
	bool has_table_targets;
	bool has_pointer_targets;
};

/* An x86_64 patch that has room only for a short jump goes on through five spare bytes. */
struct hop {
	uint32_t from;
	uint32_t at;
};

struct code {
	const struct luge_binary *binary;
	struct luge_section *sections;
	size_t section_count;
	struct frame *frames;
	size_t frame_count;
	struct region *regions; /* by address */
	size_t region_count;
	struct insn *insns; /* likewise */
	size_t insn_count;
	struct hop *hops; /* by `from` */
	size_t hop_count;
};

/* The instruction that holds the address, or NULL. */
struct insn *code_insn_around(const struct code *code, uint64_t address);

/* The one that starts at it, or NULL. */
struct insn *code_insn_at(const struct code *code, uint64_t address);

/* Makes two regions parts of one function. */
void code_join(struct code *code, struct region *one, struct region *other);

/* Puts the region first in its function. */
void code_make_head(struct code *code, struct region *region);

void code_free(struct code *code);

static inline struct region *code_region_of(const struct code *code, const struct insn *insn)
{
	return &code->regions[insn->region];
}

static inline struct region *code_next_part(const struct code *code, const struct region *part)
{
	return part->next == NO_REGION ? NULL : &code->regions[part->next];
}

static inline bool code_is_head(const struct code *code, const struct region *region)
{
	return region->kind == REGION_FUNCTION && region == &code->regions[region->head];
}

static inline bool code_is_alone(const struct code *code, const struct region *region)
{
	return code_is_head(code, region) && region->next == NO_REGION;
}

/* Once the analysis is done: whether a function begins here that is listed, and one that is traced.
 */
static inline bool code_is_listed(const struct code *code, const struct region *region)
{
	return code_is_head(code, region) && !region->is_support;
}

static inline bool code_is_traced(const struct code *code, const struct region *region)
{
	return code_is_listed(code, region) && !region->doubt;
}

static inline const uint8_t *code_bytes_of(const struct code *code, const struct insn *insn)
{
	const struct region *region = code_region_of(code, insn);

	return region->bytes + (insn->address - region->start);
}

static inline uint32_t insn_end(const struct insn *insn)
{
	return insn->address + insn->op.size;
}

/* Whether it is a direct branch that can be turned to a stub where it stands. */
static inline bool insn_is_long_branch(const struct insn *insn)
{
	return operation_is_direct_branch(&insn->op) && insn->op.distance_at;
}

/* The first reason stands. */
static inline void region_doubt(struct region *region, enum doubt doubt)
{
	region->doubt = region->doubt ? region->doubt : (uint8_t)doubt;
}

/* Runs `each` through the instructions of the function that begins at `head`, and `part` through
 * its regions. */
#define CODE_EACH_INSN(code, head, each)                                                  \
	for (const struct region *part = (head); part; part = code_next_part(code, part)) \
		for (struct insn * (each) = part->first; (each) < part->last; (each)++)

#endif
