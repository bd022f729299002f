#include "cli/detour/regions.h"

#include "cli/core/memory.h"
#include "cli/core/words.h"
#include "cli/detour/arm64/decode.h"
#include "cli/inspect/decoder.h"
#include "common/clones.h"
#include "reader/base/order.h"

#include <stdlib.h>

struct division {
	struct code *code;
	size_t frame_capacity;
	size_t region_capacity;
	size_t insn_capacity;
	const struct luge_symbol *symbol; /* the next of each that has yet to be placed */
	const struct luge_symbol *symbols_end;
	const struct frame *frame;
};

static void add_frame(const struct frame *frame, void *context)
{
	struct division *division = context;
	struct code *code = division->code;

	code->frames = reserve(code->frames, &division->frame_capacity, code->frame_count + 1,
			       sizeof *code->frames);
	code->frames[code->frame_count++] = *frame;
}

static int by_start(const void *left, const void *right)
{
	return order_of(((const struct frame *)left)->start, ((const struct frame *)right)->start);
}

static void add_region(struct division *division, const struct luge_section *section,
		       struct region region)
{
	struct code *code = division->code;

	if (region.start == region.end)
		return;
	region.bytes = section->contents.bytes + (region.start - section->address);
	region.head = (uint32_t)code->region_count;
	region.next = NO_REGION;
	code->regions = reserve(code->regions, &division->region_capacity, code->region_count + 1,
				sizeof *code->regions);
	code->regions[code->region_count++] = region;
}

/* Where the next symbol or frame starts that is not before `from`. */
static uint64_t next_start(struct division *division, uint64_t from)
{
	const struct frame *frames_end = division->code->frames + division->code->frame_count;

	while (division->symbol < division->symbols_end && division->symbol->address < from)
		division->symbol++;
	while (division->frame < frames_end && division->frame->start < from)
		division->frame++;
	return least(division->symbol < division->symbols_end ? division->symbol->address
							      : UINT64_MAX,
		     division->frame < frames_end ? division->frame->start : UINT64_MAX);
}

/* Takes in the symbol and the frame at `start`, and returns where the longer of them ends. */
static uint64_t take_start(struct division *division, uint64_t start, struct region *region)
{
	const struct code *code = division->code;
	uint64_t end = start;

	if (division->symbol < division->symbols_end && division->symbol->address == start) {
		end = start + least(division->symbol->size, INT32_MAX);
		region->name = division->symbol->name;
		region->is_global = division->symbol->is_global;
	}
	if (division->frame < code->frames + code->frame_count && division->frame->start == start) {
		end = greatest(end, division->frame->end);
		region->frame = division->frame;
	}
	return end;
}

/* One that has no size reaches to the next. One that holds the start of another takes that in. */
static struct region function_at(struct division *division, uint64_t start, uint64_t limit)
{
	struct region region = { .start = (uint32_t)start, .kind = REGION_FUNCTION };
	uint64_t end = least(take_start(division, start, &region), limit);
	uint64_t next = next_start(division, start + 1);

	if (end == start) {
		region_doubt(&region, DOUBT_NO_SIZE);
		end = least(next, limit);
	}
	for (; next < end; next = next_start(division, next + 1)) {
		struct region inner;

		region_doubt(&region, DOUBT_SHARED_CODE);
		end = least(greatest(end, take_start(division, next, &inner)), limit);
	}
	region.end = (uint32_t)end;
	return region;
}

static void divide(struct division *division, const struct luge_section *section)
{
	const uint64_t limit = section->address + section->contents.size;
	const bool is_linkage = WORD_MATCHES(section->name, ".plt*", ".iplt", ".init", ".fini");

	for (uint64_t at = section->address; at < limit;) {
		const uint64_t start = is_linkage ? limit : least(next_start(division, at), limit);
		const struct region gap = { .start = (uint32_t)at,
					    .end = (uint32_t)start,
					    .kind = is_linkage ? REGION_LINKAGE : REGION_GAP };
		const struct region region =
			start == at ? function_at(division, start, limit) : gap;

		add_region(division, section, region);
		at = region.end;
	}
}

static struct operation decode(enum luge_cpu cpu, struct luge_span rest, uint32_t address)
{
	struct operation operation = { .size = 1, .is_pinned = true };

	if (cpu == LUGE_CPU_X86_64)
		decoder_read_operation(rest, address, &operation);
	else if (rest.size >= 4 && address % 4 == 0)
		operation = arm64_decode(rest.bytes, address);
	return operation;
}

/* Returns how many instructions there are by then. */
static size_t decode_region(struct division *division, uint32_t index)
{
	struct code *code = division->code;
	const struct region *region = &code->regions[index];

	for (uint32_t at = region->start; at < region->end;) {
		const struct luge_span rest = { region->bytes + (at - region->start),
						region->end - at };
		const struct insn insn = { .op = decode(code->binary->cpu, rest, at),
					   .address = at,
					   .region = index };

		code->insns = reserve(code->insns, &division->insn_capacity, code->insn_count + 1,
				      sizeof *code->insns);
		code->insns[code->insn_count++] = insn;
		at = insn_end(&insn);
	}
	return code->insn_count;
}

struct stack_cursor {
	struct insn *insn;
	const struct insn *last;
};

static void set_stack(uint64_t until, enum stack_state state, void *context)
{
	struct stack_cursor *cursor = context;

	for (; cursor->insn < cursor->last && cursor->insn->address < until; cursor->insn++)
		cursor->insn->stack = (uint8_t)state;
}

/* clang also gives the name to parts that it calls, which count as functions for that. */
static void describe(const struct code *code, struct region *region)
{
	struct stack_cursor cursor = { region->first, region->last };

	if (region->frame)
		frame_each_state(region->frame, code->binary->cpu, set_stack, &cursor);
	region->is_fragment = region->first->stack == STACK_GROWN ||
			      region->first->stack == STACK_FRAMED ||
			      (region->name && luge_is_cold_part(region->name));
	for (const struct insn *insn = region->first; insn < region->last; insn++) {
		region->uses_red_zone |= insn->op.uses_red_zone;
		region->is_support |= insn->stack == STACK_OUTERMOST;
	}
}

void regions_find(struct code *code, const struct luge_symbol *symbols, size_t symbol_count)
{
	struct division division = { .code = code,
				     .symbol = symbols,
				     .symbols_end = symbols + symbol_count };
	const struct luge_section *sections_end = code->sections + code->section_count;

	code->frames = reserve(NULL, &division.frame_capacity, 1, sizeof *code->frames);
	for (const struct luge_section *each = code->sections; each < sections_end; each++)
		if (!strcmp(each->name, ".eh_frame"))
			frames_each(each, add_frame, &division);
	qsort(code->frames, code->frame_count, sizeof *code->frames, by_start);
	division.frame = code->frames;
	for (const struct luge_section *each = code->sections; each < sections_end; each++)
		if (each->is_code)
			divide(&division, each);

	size_t *ends = allocate(code->region_count, sizeof *ends);

	for (uint32_t i = 0; i < code->region_count; i++)
		ends[i] = decode_region(&division, i);
	for (size_t i = 0; i < code->region_count; i++) {
		code->regions[i].first = code->insns + (i ? ends[i - 1] : 0);
		code->regions[i].last = code->insns + ends[i];
		describe(code, &code->regions[i]);
	}
	free(ends);
}
