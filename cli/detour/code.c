#include "cli/detour/code.h"

#include <stdlib.h>

static int compare_with_insn(const void *key, const void *element)
{
	const uint64_t address = *(const uint64_t *)key;
	const struct insn *insn = element;

	return address < insn->address ? -1 : address >= insn_end(insn);
}

struct insn *code_insn_around(const struct code *code, uint64_t address)
{
	if (!code->insn_count || address < code->insns->address ||
	    address >= insn_end(&code->insns[code->insn_count - 1]))
		return NULL;
	return bsearch(&address, code->insns, code->insn_count, sizeof *code->insns,
		       compare_with_insn);
}

struct insn *code_insn_at(const struct code *code, uint64_t address)
{
	struct insn *insn = code_insn_around(code, address);

	return insn && insn->address == address ? insn : NULL;
}

static uint32_t set_head(struct code *code, uint32_t first, uint32_t head)
{
	for (uint32_t part = first;; part = code->regions[part].next) {
		code->regions[part].head = head;
		if (code->regions[part].next == NO_REGION)
			return part;
	}
}

static bool is_shorter(const struct code *code, uint32_t one, uint32_t other)
{
	for (; one != NO_REGION && other != NO_REGION; one = code->regions[one].next)
		other = code->regions[other].next;
	return one == NO_REGION;
}

/* The shorter list is the one that is walked, so that no file can make this quadratic. */
void code_join(struct code *code, struct region *one, struct region *other)
{
	if (one->head == other->head)
		return;

	const bool swaps = is_shorter(code, one->head, other->head);
	const uint32_t head = (swaps ? other : one)->head;
	const uint32_t added = (swaps ? one : other)->head;

	code->regions[set_head(code, added, head)].next = code->regions[head].next;
	code->regions[head].next = added;
}

void code_make_head(struct code *code, struct region *region)
{
	const uint32_t index = (uint32_t)(region - code->regions);
	struct region *before = &code->regions[region->head];

	if (before == region)
		return;
	while (before->next != index)
		before = &code->regions[before->next];
	before->next = region->next;
	region->next = region->head;
	set_head(code, index, index);
}

void code_free(struct code *code)
{
	free(code->sections);
	free(code->frames);
	free(code->regions);
	free(code->insns);
	free(code->hops);
}
