#include "cli/detour/functions.h"

#include "cli/core/memory.h"
#include "cli/detour/tables.h"

#include <stdlib.h>

struct insn *function_entry(const struct region *head)
{
	struct insn *insn = head->first;

	while (insn->op.is_landing && insn + 1 < head->last)
		insn++;
	return insn;
}

bool function_loops_with(const struct region *head, const struct insn *branch)
{
	return operation_is_direct_branch(&branch->op) && !(branch->marks & MARK_EXIT) &&
	       branch->op.target >= head->start &&
	       branch->op.target <= function_entry(head)->address;
}

/* Marks padding and the places that calls return to. Returns whether there is other code that
 * nothing known leads to, and sets `*runs_on` if it may run past the region's end. A compiler ends
 * a function with a call only if that does not return. */
static bool trace_flow(struct region *region, bool *runs_on)
{
	bool is_reached = *runs_on || region->kind != REGION_GAP;
	bool has_unreached = false;

	*runs_on = is_reached;

	for (struct insn *insn = region->first; insn < region->last; insn++) {
		if (insn > region->first && insn[-1].op.is_pinned && is_reached)
			insn->marks |= MARK_ANCHORED;
		is_reached |= insn->marks & MARK_ANY_TARGET;
		if (insn->marks & MARK_DATA) {
			is_reached = false;
		} else if (insn->op.is_filler) {
			insn->marks |= is_reached ? 0 : MARK_PADDING;
		} else {
			has_unreached |= !is_reached;
			is_reached = operation_goes_on(&insn->op);
			*runs_on = is_reached && insn->op.flow != FLOW_CALL &&
				   insn->op.flow != FLOW_UNKNOWN;
		}
	}
	return has_unreached;
}

static void trace_flows(struct code *code, bool *has_unreached)
{
	bool runs_on = false;
	bool has_red_zone = false; /* of the function that runs on, which a sled would overwrite */

	for (size_t i = 0; i < code->region_count; i++) {
		struct region *region = &code->regions[i];

		if (runs_on && has_red_zone)
			region_doubt(region, DOUBT_SHARED_CODE);
		has_unreached[i] = trace_flow(region, &runs_on);
		if (runs_on)
			region_doubt(region, DOUBT_SHARED_CODE);
		/* A gap may hold data, in which nothing is padding. */
		for (struct insn *insn = region->first;
		     has_unreached[i] && region->kind == REGION_GAP && insn < region->last; insn++)
			insn->marks &= ~MARK_PADDING;
		if (region->kind != REGION_GAP)
			has_red_zone = region->uses_red_zone;
	}
}

/* A region that is known to be called counts for more than one that only could be. */
static unsigned entry_rank(const struct region *region)
{
	if (region->is_fragment)
		return 0;
	if (region->name || region->is_called || region->is_pointed_at)
		return 3;
	return region->is_continued_at_start ? 1 : 2;
}

static void split(struct code *code, struct region *head)
{
	for (struct region *part = head, *next; part; part = next) {
		next = code_next_part(code, part);
		part->head = (uint32_t)(part - code->regions);
		part->next = NO_REGION;
		part->is_support |= entry_rank(part) < 2;
		region_doubt(part, DOUBT_SHARED_CODE);
	}
}

static void choose_entry(struct code *code, struct region *head)
{
	struct region *best = head;
	size_t rivals = 0;

	for (struct region *part = head; part; part = code_next_part(code, part))
		best = entry_rank(part) > entry_rank(best) ? part : best;
	for (const struct region *part = head; part; part = code_next_part(code, part))
		rivals += part != best && entry_rank(part) == entry_rank(best);
	if (rivals || !entry_rank(best))
		split(code, head);
	else
		code_make_head(code, best);
}

/* Where the address comes from, as far as the straight code before the jump tells. */
static const struct operation *source_of(const struct code *code, const struct insn *jump)
{
	const struct insn *first = code_region_of(code, jump)->first;

	for (const struct insn *insn = jump; jump->op.origin == ORIGIN_REGISTER && insn > first;) {
		if ((insn--)->marks & MARK_ANY_TARGET)
			break;
		if (insn->op.subject == jump->op.subject)
			return &insn->op;
	}
	return &jump->op;
}

static bool follows_epilogue(const struct code *code, const struct insn *jump)
{
	const struct insn *first = code_region_of(code, jump)->first;

	for (const struct insn *insn = jump; insn > first && !(insn->marks & MARK_ANY_TARGET);
	     insn--)
		if (insn[-1].stack > STACK_BARE)
			return true;
	return false;
}

enum destination { LEADS_WITHIN, LEADS_OUT, LEADS_ANYWHERE };

static enum destination destination_of(const struct code *code, const struct region *head,
				       const struct insn *jump)
{
	const struct operation *source = source_of(code, jump);
	const bool has_targets = head->has_table_targets || head->has_pointer_targets;

	if (source->origin == ORIGIN_SUM)
		return head->has_table_targets ? LEADS_WITHIN : LEADS_ANYWHERE;
	/* clang long described no epilogues on arm64, where a false exit cannot harm the program.
	 */
	if (jump->stack > STACK_BARE && !has_targets)
		return code->binary->cpu == LUGE_CPU_ARM64 ? LEADS_OUT : LEADS_ANYWHERE;
	if (jump->stack > STACK_BARE)
		return LEADS_WITHIN;
	if (jump->op.uses_red_zone)
		return LEADS_ANYWHERE;
	if (!has_targets || follows_epilogue(code, jump))
		return LEADS_OUT;
	if (source->origin == ORIGIN_TABLE && table_leads_within(code, head, source->target))
		return LEADS_WITHIN;
	if (!head->has_pointer_targets &&
	    (source->origin == ORIGIN_MEMORY || source->origin == ORIGIN_VARIABLE))
		return LEADS_OUT;
	return LEADS_ANYWHERE;
}

/* A branch between two parts looked like a tail call until they were tied together. */
static void judge_branch(const struct code *code, const struct region *head, struct insn *branch)
{
	const struct insn *target = code_insn_at(code, branch->op.target);

	if (target && code_region_of(code, target)->head == head->head)
		branch->marks &= ~MARK_EXIT;
}

/* Compilers also keep the stack pointer in a register for a while, and put it back. */
static bool switches_stacks(const struct code *code, const struct region *head,
			    const struct insn *insn)
{
	if (!insn->op.replaces_stack || insn->stack == STACK_FRAMED)
		return false;
	CODE_EACH_INSN (code, head, other)
		if (other->op.origin == ORIGIN_STACK_POINTER &&
		    other->op.subject == insn->op.subject)
			return insn->op.subject == NO_REGISTER;
	return true;
}

static enum doubt judge_insn(const struct code *code, const struct region *head, struct insn *insn)
{
	if (insn->marks & MARK_DATA)
		return DOUBT_NONE;
	if (insn->op.flow == FLOW_UNKNOWN)
		return DOUBT_UNDECODED;
	if (switches_stacks(code, head, insn))
		return DOUBT_STACK_SWITCH;
	if (insn->marks & MARK_EXIT)
		judge_branch(code, head, insn);
	if (insn->op.flow == FLOW_RETURN)
		insn->marks |= MARK_EXIT;
	if (insn->op.flow != FLOW_INDIRECT_JUMP)
		return DOUBT_NONE;

	const enum destination destination = destination_of(code, head, insn);

	insn->marks |= destination == LEADS_OUT ? MARK_EXIT : 0;
	return destination == LEADS_ANYWHERE ? DOUBT_INDIRECT_JUMP : DOUBT_NONE;
}

/* arm64's jump tables are not read: an instruction there is replaced by just one. */
static void judge(const struct code *code, struct region *head, const bool *has_unreached)
{
	for (const struct region *part = head; part; part = code_next_part(code, part)) {
		region_doubt(head, part->doubt);
		head->has_table_targets |= part->has_table_targets;
		head->has_pointer_targets |= part->has_pointer_targets;
	}

	const bool may_be_reached = code->binary->cpu == LUGE_CPU_ARM64 && head->has_table_targets;

	CODE_EACH_INSN (code, head, insn)
		region_doubt(head, judge_insn(code, head, insn));
	for (const struct region *part = head; part; part = code_next_part(code, part))
		if (has_unreached[part - code->regions] && !may_be_reached)
			region_doubt(head, DOUBT_UNREACHED_CODE);
	function_entry(head)->marks |= MARK_ENTRY;
}

/* What has no name, and that nothing known leads to, may be a part that lives on its function's red
 * zone. */
static void anchor_start(struct region *region)
{
	if (!region->name && region->uses_red_zone && !(region->first->marks & MARK_ANY_TARGET))
		region_doubt(region, DOUBT_UNREACHED_CODE);
	if (!region->is_fragment || !(region->first->marks & MARK_LONG_TARGET))
		region->first->marks |= MARK_ANCHORED;
}

void functions_judge(struct code *code)
{
	struct region *regions_end = code->regions + code->region_count;
	bool *has_unreached = allocate(code->region_count, sizeof *has_unreached);

	for (struct region *region = code->regions; region < regions_end; region++)
		if (region->kind == REGION_FUNCTION)
			anchor_start(region);
	trace_flows(code, has_unreached);
	for (struct region *region = code->regions; region < regions_end; region++)
		if (code_is_head(code, region))
			choose_entry(code, region);
	for (struct region *region = code->regions; region < regions_end; region++)
		if (code_is_head(code, region))
			judge(code, region, has_unreached);
	free(has_unreached);
}
