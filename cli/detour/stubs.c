/* A function's stub holds its moved instructions in order, with a sled before the entry and before
 * each exit, and a jump back wherever the next one has stayed. After them comes a sled and a jump
 * for each direct tail call that is conditional, or whose branch has stayed. */
#include "cli/detour/stubs.h"

#include "cli/detour/functions.h"
#include "cli/detour/windows.h"
#include "common/plan.h"
#include "reader/base/order.h"

#include <stdlib.h>

/* Where the stub has what belongs to one instruction. */
struct places {
	const struct insn *insn;
	uint64_t door; /* before any entry sled */
	uint64_t copy; /* after it */
	uint64_t tail_call;
};

struct writer {
	struct stubs *stubs;
	const struct region *head;
	uint32_t number;
	struct places
		*places; /* of each instruction that has moved or is a tail call, by address */
	size_t count;
	bool is_rehearsal; /* which only finds the places, for the branches that lead ahead */
};

static int by_insn(const void *left, const void *right)
{
	return order_of((uintptr_t)((const struct places *)left)->insn,
			(uintptr_t)((const struct places *)right)->insn);
}

static struct places *places_of(const struct writer *writer, const struct insn *insn)
{
	const struct places key = { .insn = insn };

	return bsearch(&key, writer->places, writer->count, sizeof key, by_insn);
}

static bool calls_tail_apart(const struct insn *insn)
{
	return insn->marks & MARK_EXIT && operation_is_direct_branch(&insn->op) &&
	       (insn->op.flow == FLOW_BRANCH || !(insn->marks & MARK_MOVED));
}

/* Where a direct branch is to lead, unless it is a tail call. */
static uint64_t target_of(const struct writer *writer, const struct insn *branch)
{
	const struct code *code = writer->stubs->code;
	const struct insn *target = function_loops_with(writer->head, branch)
					    ? function_entry(writer->head)
					    : code_insn_at(code, branch->op.target);
	const struct places *places =
		target && target->marks & MARK_MOVED ? places_of(writer, target) : NULL;

	return places ? places->copy : writer->stubs->bias + branch->op.target;
}

static void stand_for(const struct writer *writer, uint32_t address)
{
	struct stubs *stubs = writer->stubs;

	if (!writer->is_rehearsal)
		unwind_stands_for(&stubs->unwind, assembly_here(&stubs->assembly),
				  stubs->bias + address);
}

static void set_pushed(const struct writer *writer, bool is_pushed)
{
	struct stubs *stubs = writer->stubs;

	if (!writer->is_rehearsal)
		unwind_set_pushed(&stubs->unwind, assembly_here(&stubs->assembly), is_pushed);
}

static void put_entry_call(const struct writer *writer, const struct insn *call)
{
	struct stubs *stubs = writer->stubs;

	x86_64_put_return_push(&stubs->assembly, &call->op);
	set_pushed(writer, true);
	x86_64_put_call_as_jump(&stubs->assembly, &call->op, stubs->bias + call->op.target,
				stubs->bias + insn_end(call));
	set_pushed(writer, false);
}

static void put_sled(const struct writer *writer, enum luge_sled_kind kind)
{
	struct stubs *stubs = writer->stubs;
	const uint32_t place = stubs->assembler->sled(&stubs->assembly, kind);

	if (!writer->is_rehearsal)
		BUFFER_ADD(&stubs->sites, struct luge_plan_site, { place, writer->number, kind });
}

static void put_tail_call(const struct writer *writer, const struct insn *branch)
{
	struct stubs *stubs = writer->stubs;

	put_sled(writer, LUGE_SLED_TAIL);
	stubs->assembler->jump(&stubs->assembly, stubs->bias + branch->op.target);
}

static void put_copy(const struct writer *writer, const struct places *places)
{
	const struct insn *insn = places->insn;
	const struct assembler *assembler = writer->stubs->assembler;
	struct assembly *assembly = &writer->stubs->assembly;
	const uint8_t *bytes = code_bytes_of(writer->stubs->code, insn);
	const bool is_exit = insn->marks & MARK_EXIT;

	if (insn->op.flow == FLOW_BRANCH) {
		assembler->branch(assembly, bytes, &insn->op,
				  is_exit ? places->tail_call : target_of(writer, insn));
	} else if (insn->op.flow == FLOW_JUMP && is_exit) {
		put_tail_call(writer, insn);
	} else if (insn->op.flow == FLOW_JUMP) {
		assembler->jump(assembly, target_of(writer, insn));
	} else {
		if (is_exit)
			put_sled(writer,
				 insn->op.flow == FLOW_RETURN ? LUGE_SLED_EXIT : LUGE_SLED_TAIL);
		if (insn->op.flow != FLOW_RETURN || !assembler->exit_sled_returns)
			assembler->copy(assembly, bytes, &insn->op,
					writer->stubs->bias + insn->op.target);
	}
}

static void put_moved(const struct writer *writer, const struct region *part,
		      const struct insn *insn)
{
	struct stubs *stubs = writer->stubs;
	struct places *places = places_of(writer, insn);

	places->door = assembly_here(&stubs->assembly);
	stand_for(writer, insn->address);
	if (insn->marks & MARK_ENTRY && windows_entry_call(writer->head)) {
		set_pushed(writer, true);
		x86_64_put_drop(&stubs->assembly);
		set_pushed(writer, false);
	}
	if (insn->marks & MARK_ENTRY)
		put_sled(writer, LUGE_SLED_ENTRY);
	places->copy = assembly_here(&stubs->assembly);
	if (insn->op.flow == FLOW_CALL) {
		put_entry_call(writer, insn);
		return;
	}
	put_copy(writer, places);
	if (!operation_goes_on(&insn->op) || (insn + 1 < part->last && insn[1].marks & MARK_MOVED))
		return;
	stand_for(writer, insn_end(insn));
	stubs->assembler->jump(&stubs->assembly, stubs->bias + insn_end(insn));
}

static void put_stub(const struct writer *writer)
{
	CODE_EACH_INSN (writer->stubs->code, writer->head, insn)
		if (insn->marks & MARK_MOVED)
			put_moved(writer, part, insn);
	for (struct places *places = writer->places; places < writer->places + writer->count;
	     places++) {
		if (!calls_tail_apart(places->insn))
			continue;
		places->tail_call = assembly_here(&writer->stubs->assembly);
		stand_for(writer, places->insn->address);
		put_tail_call(writer, places->insn);
	}
}

typedef void patch_writer(struct assembly *assembly, uint64_t target);

/* `put` is NULL for a patch that writes nothing. */
static void add_patch(struct stubs *stubs, struct luge_plan_patch patch, patch_writer *put,
		      uint64_t target)
{
	struct assembly patched = { .address = stubs->bias + patch.address };

	if (put) {
		put(&patched, target);
		patch.size = (uint8_t)patched.buffer.size;
		memcpy(patch.patched, patched.buffer.bytes, patch.size);
		memcpy(patch.original,
		       luge_binary_at(stubs->code->binary, patch.address, patch.size), patch.size);
	}
	stubs->assembly.is_out_of_reach |= patched.is_out_of_reach;
	buffer_add(&stubs->patches, &patch, sizeof patch);
	free(patched.buffer.bytes);
}

/* The patch for the moved instructions from `places` up to the next door. */
static void add_window(struct stubs *stubs, const struct places *places)
{
	const struct code *code = stubs->code;
	const struct insn *last = places->insn;
	const struct hop *hop = windows_hop_from(code, places->insn);

	while (last + 1 < code_region_of(code, last)->last && last[1].marks & MARK_MOVED &&
	       !windows_has_door(code, last + 1))
		last++;

	const struct luge_plan_patch window = { .address = places->insn->address,
						.moved = insn_end(last) - places->insn->address };

	if (last->op.flow == FLOW_CALL) {
		const uint32_t call = insn_end(last) - X86_64_JUMP_SIZE;
		const bool has_prefixes = call > window.address;

		if (has_prefixes)
			add_patch(stubs, window, x86_64_put_prefixes, call - window.address);
		add_patch(stubs,
			  has_prefixes ? (struct luge_plan_patch){ .address = call } : window,
			  x86_64_put_call, places->door);
		return;
	}
	if (!hop) {
		add_patch(stubs, window,
			  windows_has_door(code, places->insn) ? stubs->assembler->jump : NULL,
			  places->door);
		return;
	}
	add_patch(stubs, (struct luge_plan_patch){ .address = hop->at, .is_hop = true },
		  stubs->assembler->jump, places->door);
	add_patch(stubs, window, x86_64_put_short_jump, stubs->bias + hop->at);
	unwind_begin(&stubs->unwind, stubs->bias + hop->at);
	unwind_stands_for(&stubs->unwind, stubs->bias + hop->at, stubs->bias + hop->from);
	unwind_end(&stubs->unwind, stubs->bias + hop->at + X86_64_JUMP_SIZE);
}

static void redirect(const struct writer *writer, const struct insn *branch)
{
	const uint64_t target = branch->marks & MARK_EXIT ? places_of(writer, branch)->tail_call
							  : target_of(writer, branch);

	if (target != writer->stubs->bias + branch->op.target)
		add_patch(writer->stubs,
			  (struct luge_plan_patch){ .address = branch->address +
							       branch->op.distance_at },
			  x86_64_put_distance, target);
}

static void add_patches(const struct writer *writer)
{
	const struct code *code = writer->stubs->code;

	CODE_EACH_INSN (code, writer->head, insn) {
		if (!(insn->marks & MARK_MOVED)) {
			if (insn_is_long_branch(insn))
				redirect(writer, insn);
		} else if (windows_has_door(code, insn) || insn == part->first ||
			   !(insn[-1].marks & MARK_MOVED)) {
			add_window(writer->stubs, places_of(writer, insn));
		}
	}
}

void stubs_add_function(struct stubs *stubs, const struct region *head, uint32_t number)
{
	enum { ALIGNMENT = 16, INT3 = 0xcc };
	struct writer writer = { stubs, head, number, .is_rehearsal = true };
	struct assembly *assembly = &stubs->assembly;
	size_t capacity = 0;

	writer.places = reserve(NULL, &capacity, 1, sizeof *writer.places);

	CODE_EACH_INSN (stubs->code, head, insn) {
		if (!(insn->marks & (MARK_MOVED | MARK_EXIT)))
			continue;
		writer.places =
			reserve(writer.places, &capacity, writer.count + 1, sizeof *writer.places);
		writer.places[writer.count++].insn = insn;
	}
	qsort(writer.places, writer.count, sizeof *writer.places, by_insn);
	buffer_align(&assembly->buffer, ALIGNMENT, INT3);

	const size_t start = assembly->buffer.size;
	const bool was_out_of_reach = assembly->is_out_of_reach;

	put_stub(&writer);
	assembly->buffer.size = start;
	assembly->is_out_of_reach = was_out_of_reach;
	writer.is_rehearsal = false;
	unwind_begin(&stubs->unwind, assembly_here(assembly));
	put_stub(&writer);
	unwind_end(&stubs->unwind, assembly_here(assembly));
	add_patches(&writer);
	free(writer.places);
}
