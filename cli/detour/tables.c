/* Nothing says how long a table is, and the code that checks the index may be far away or absent.
 * So whatever data a function with an indirect jump names is read as a table, for as long as its
 * entries lead to code. Past the next place that any code names, they must lead to this function's.
 */
#include "cli/detour/tables.h"

#include "cli/core/memory.h"
#include "patcher/binary/parser.h"
#include "reader/base/order.h"

#include <stdlib.h>

struct table {
	const struct code *code;
	const struct region *owner;
	uint32_t address;
	size_t entry_size;
	uint32_t next_named;
};

/* Returns false at the end of the table. `*target` is NULL where no instruction starts. */
static bool read_entry(const struct table *table, size_t index, struct insn **target)
{
	const uint64_t place = table->address + index * table->entry_size;
	uint64_t entry = 0;

	if (!luge_span_read(luge_binary_from(table->code->binary, place), 0, &entry,
			    table->entry_size))
		return false;
	if (table->entry_size == sizeof(int32_t))
		entry = table->address + (uint64_t)(int32_t)entry;
	*target = code_insn_at(table->code, entry);
	if (place >= table->next_named)
		return *target && code_region_of(table->code, *target)->head == table->owner->head;
	/* A label that cannot be reached may stand at the very end of the code. */
	return code_insn_around(table->code, entry) || code_insn_around(table->code, entry - 1);
}

static bool leads_within(const struct table *table)
{
	struct insn *target;

	for (size_t index = 0; read_entry(table, index, &target); index++) {
		const struct region *region = target ? code_region_of(table->code, target) : NULL;

		if (region && region->head == table->owner->head && target != region->first)
			return true;
	}
	return false;
}

bool table_leads_within(const struct code *code, const struct region *part, uint32_t table)
{
	return leads_within(&(struct table){ code, part, table, sizeof(uint64_t), table });
}

static void follow_entry(struct code *code, struct region *owner, struct insn *target)
{
	struct region *region = code_region_of(code, target);
	const bool is_start = target == region->first;

	if (region->kind != REGION_FUNCTION)
		return;
	target->marks |= MARK_ANCHORED;
	if (region->head != owner->head) {
		const bool is_callable =
			!region->is_fragment && (region->name || region->is_called);

		if ((target->address == owner->end && !code_is_alone(code, region)) ||
		    (is_start && is_callable))
			return;
		region->is_fragment |= is_start;
		code_join(code, owner, region);
	} else if (is_start && !region->is_fragment) {
		/* The entry's sled would take it for a call. */
		if (region->is_continued_at_start)
			region->is_fragment = true;
		else
			region_doubt(region, DOUBT_INDIRECT_JUMP);
	}
}

struct named {
	uint32_t *addresses; /* sorted */
	size_t count;
};

static uint32_t next_named(const struct named *named, uint32_t address)
{
	size_t low = 0;

	for (size_t high = named->count; low < high;) {
		const size_t middle = (low + high) / 2;

		if (named->addresses[middle] <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low < named->count ? named->addresses[low] : UINT32_MAX;
}

static void follow_table(struct code *code, struct region *owner, const struct named *named,
			 uint32_t address, size_t entry_size)
{
	const struct table table = { code, owner, address, entry_size, next_named(named, address) };
	struct insn *target;

	if (!address || !leads_within(&table))
		return;
	owner->has_table_targets |= entry_size == sizeof(int32_t);
	owner->has_pointer_targets |= entry_size != sizeof(int32_t);
	for (size_t index = 0; read_entry(&table, index, &target); index++)
		if (target)
			follow_entry(code, owner, target);
}

static bool has_indirect_jump(const struct code *code, const struct region *head)
{
	CODE_EACH_INSN (code, head, insn)
		if (insn->op.flow == FLOW_INDIRECT_JUMP && insn->op.origin != ORIGIN_VARIABLE)
			return true;
	return false;
}

static uint32_t data_named_by(const struct code *code, const struct insn *insn)
{
	if (insn->op.target)
		return insn->op.is_relative || insn->op.origin ? insn->op.target : 0;
	return code->binary->is_fixed ? insn->op.immediate : 0;
}

static int by_value(const void *left, const void *right)
{
	return order_of(*(const uint32_t *)left, *(const uint32_t *)right);
}

static struct named list_named(const struct code *code)
{
	struct named named = { allocate(code->insn_count, sizeof *named.addresses), 0 };

	for (size_t i = 0; i < code->insn_count; i++) {
		named.addresses[named.count] = data_named_by(code, &code->insns[i]);
		named.count += named.addresses[named.count] != 0;
	}
	qsort(named.addresses, named.count, sizeof *named.addresses, by_value);
	return named;
}

/* A table can bring another part into a function, and that part may name tables too. */
void tables_follow(struct code *code)
{
	const struct named named = list_named(code);
	bool *jumps = allocate(code->region_count, sizeof *jumps);
	bool *is_done = allocate(code->region_count, sizeof *is_done);

	for (bool has_more = true; has_more;) {
		has_more = false;
		for (size_t i = 0; i < code->region_count; i++)
			jumps[i] = code_is_head(code, &code->regions[i]) &&
				   has_indirect_jump(code, &code->regions[i]);
		for (size_t i = 0; i < code->region_count; i++) {
			struct region *part = &code->regions[i];

			if (is_done[i] || !jumps[part->head])
				continue;
			has_more = is_done[i] = true;
			for (const struct insn *insn = part->first; insn < part->last; insn++) {
				const uint32_t address = data_named_by(code, insn);

				follow_table(code, part, &named, address, sizeof(int32_t));
				if (code->binary->is_fixed)
					follow_table(code, part, &named, address, sizeof(uint64_t));
			}
		}
	}
	free(is_done);
	free(jumps);
	free(named.addresses);
}
