/* A reference that is missed can corrupt the program, and a false one only costs a function. So
 * whatever looks like one is taken for one. */
#include "cli/detour/references.h"

#include "cli/detour/tables.h"

#include <string.h>

static bool is_start(const struct code *code, const struct insn *insn)
{
	return insn == code_region_of(code, insn)->first;
}

static void follow_pointer(struct code *code, uint64_t address)
{
	struct insn *target = code_insn_at(code, address);

	if (!target)
		return;
	target->marks |= MARK_ANCHORED;
	if (is_start(code, target))
		code_region_of(code, target)->is_pointed_at = true;
	else
		code_region_of(code, target)->has_pointer_targets = true;
}

static void scan_for_pointers(struct code *code, const struct luge_section *section)
{
	uint64_t word;

	for (size_t at = -section->address % sizeof word;
	     at + sizeof word <= section->contents.size; at += sizeof word) {
		memcpy(&word, section->contents.bytes + at, sizeof word);
		follow_pointer(code, word);
	}
}

static void follow_call(struct code *code, uint32_t address)
{
	struct insn *target = code_insn_around(code, address);

	if (!target)
		return;

	struct region *callee = code_region_of(code, target);

	target->marks |= MARK_ANCHORED;
	if (address == callee->start)
		callee->is_called = true;
	else
		region_doubt(callee, DOUBT_SHARED_CODE);
}

/* On x86_64 code that names a place within a function may reckon with the distances there. On arm64
 * that is how jump tables work, and no instruction loses its place. */
static void follow_relative(struct code *code, const struct insn *insn)
{
	const bool is_arm64 = code->binary->cpu == LUGE_CPU_ARM64;
	struct insn *target = code_insn_around(code, insn->op.target);

	/* The page that adrp names says nothing. */
	if (!target || (is_arm64 && code_bytes_of(code, insn)[3] >> 7 && !insn->op.data_size))
		return;

	struct region *region = code_region_of(code, target);

	for (size_t i = 0; i < insn->op.data_size && target + i < region->last; i++)
		target[i].marks |= MARK_DATA;
	if (insn->op.data_size)
		return;
	if (insn->op.target == region->start) {
		region->is_pointed_at = true;
		target->marks |= MARK_ANCHORED;
	} else if (is_arm64 && region == code_region_of(code, insn)) {
		region->has_table_targets = true;
	} else {
		region_doubt(region, DOUBT_OWN_ADDRESS);
		target->marks |= MARK_ANCHORED;
	}
}

/* The kernel restarts such a sequence only while the thread is between the addresses listed. */
static bool names_restartable_sequence(const struct luge_section *list, const struct insn *insn)
{
	return list && (insn->op.target - list->address < list->contents.size ||
			insn->op.immediate - list->address < list->contents.size);
}

static void follow_all_but_branches(struct code *code)
{
	const struct luge_section *sequences = NULL;

	for (size_t i = 0; i < code->section_count; i++) {
		const struct luge_section *section = &code->sections[i];

		if (!section->is_code && section->may_hold_addresses)
			scan_for_pointers(code, section);
		if (!strcmp(section->name, "__rseq_cs"))
			sequences = section;
	}
	for (const struct insn *insn = code->insns; insn < code->insns + code->insn_count; insn++) {
		if (insn->op.is_relative)
			follow_relative(code, insn);
		else if (insn->op.flow == FLOW_CALL && !insn->op.origin)
			follow_call(code, insn->op.target);
		if (code->binary->is_fixed)
			follow_pointer(code, insn->op.immediate);
		if (names_restartable_sequence(sequences, insn))
			region_doubt(code_region_of(code, insn), DOUBT_OWN_ADDRESS);
	}
}

/* A cold part of a function that has no frame looks like a function. Where the file has no names,
 * that matters only if a sled there could overwrite the red zone; and gcc makes no conditional tail
 * calls. */
static bool continues(const struct region *from, const struct insn *branch, const struct region *to)
{
	if (branch->op.target != to->start || to->is_fragment)
		return true;
	if (to->name || to->is_called || to->is_pointed_at)
		return false;
	return branch->op.flow == FLOW_BRANCH || branch->stack > STACK_BARE ||
	       from->uses_red_zone || to->uses_red_zone;
}

/* Where the source says that a case cannot happen, a compiler leaves its label at the end of the
 * function, or in a cold part that is empty. What follows there is another function's. */
static bool may_be_never_taken(const struct region *from, const struct insn *branch,
			       const struct region *to)
{
	return branch->op.target == from->end &&
	       (to->kind == REGION_GAP || to->is_fragment || branch->stack > STACK_BARE);
}

static void follow_branch_out(struct code *code, struct insn *branch, struct insn *target)
{
	struct region *from = code_region_of(code, branch);
	struct region *to = code_region_of(code, target);

	if (from->kind != REGION_FUNCTION) {
		target->marks |= MARK_ANCHORED;
		if (!is_start(code, target))
			region_doubt(to, DOUBT_SHARED_CODE);
	} else if (may_be_never_taken(from, branch, to)) {
		target->marks |= to->kind == REGION_GAP ? 0 : MARK_ANCHORED;
	} else if (to->kind == REGION_GAP) {
		target->marks |= MARK_ANCHORED;
		region_doubt(from, DOUBT_SHARED_CODE);
	} else if (to->kind == REGION_FUNCTION && continues(from, branch, to)) {
		target->marks |= insn_is_long_branch(branch) ? MARK_LONG_TARGET : MARK_ANCHORED;
		to->is_continued_at_start |= is_start(code, target);
		code_join(code, from, to);
	} else {
		target->marks |= MARK_ANCHORED;
		branch->marks |= MARK_EXIT;
	}
}

static void follow_branch(struct code *code, struct insn *branch)
{
	struct insn *target = code_insn_around(code, branch->op.target);
	struct region *from = code_region_of(code, branch);

	if (!target) {
		if (branch->op.target != from->end)
			branch->marks |= MARK_EXIT; /* to a weak function that is absent */
		return;
	}
	if (target->address != branch->op.target)
		region_doubt(code_region_of(code, target), DOUBT_UNDECODED);
	if (target->region != branch->region)
		follow_branch_out(code, branch, target);
	else if (branch->op.is_pinned)
		target->marks |= MARK_ANCHORED;
	else
		target->marks |= insn_is_long_branch(branch) ? MARK_LONG_TARGET : MARK_SHORT_TARGET;
}

/* Some linkers put a cold part right after its function, where a branch to it looks never taken. */
static void join_adjacent_fragment(struct code *code, struct region *fragment)
{
	struct region *before = fragment - 1;

	if (!fragment->is_fragment || !code_is_alone(code, fragment) ||
	    before->kind != REGION_FUNCTION)
		return;
	for (const struct insn *insn = before->first; insn < before->last; insn++)
		if (operation_is_direct_branch(&insn->op) && insn->op.target == fragment->start)
			code_join(code, before, fragment);
}

struct thrower {
	struct code *code;
	struct region *region;
};

static void follow_landing_pad(uint64_t address, void *context)
{
	const struct thrower *thrower = context;
	struct insn *pad = code_insn_at(thrower->code, address);

	if (!pad || code_region_of(thrower->code, pad)->kind != REGION_FUNCTION) {
		region_doubt(thrower->region, DOUBT_UNDECODED);
		return;
	}
	pad->marks |= MARK_ANCHORED;
	code_join(thrower->code, thrower->region, code_region_of(thrower->code, pad));
}

void references_follow(struct code *code)
{
	struct region *regions_end = code->regions + code->region_count;

	follow_all_but_branches(code);
	for (struct region *region = code->regions; region < regions_end; region++)
		region->is_fragment &= !region->is_called || region->first->stack > STACK_BARE;
	for (struct insn *insn = code->insns; insn < code->insns + code->insn_count; insn++)
		if (operation_is_direct_branch(&insn->op) && !(insn->marks & MARK_DATA))
			follow_branch(code, insn);
	for (struct region *region = code->regions; region < regions_end; region++)
		if (region->frame &&
		    !frame_each_landing_pad(region->frame, code->binary, follow_landing_pad,
					    &(struct thrower){ code, region }))
			region_doubt(region, DOUBT_UNDECODED);
	for (size_t i = 1; i < code->region_count; i++)
		join_adjacent_fragment(code, &code->regions[i]);
	if (code->binary->cpu == LUGE_CPU_X86_64)
		tables_follow(code);
}
