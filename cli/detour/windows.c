#include "cli/detour/windows.h"

#include "cli/core/memory.h"
#include "cli/detour/functions.h"
#include "reader/base/order.h"

#include <stdlib.h>

enum { SHORT_REACH = 128, MOST_HOSTS = 8 };

struct chooser {
	struct code *code;
	bool *is_taken; /* by a door or a hop, for each byte from the first instruction on */
	size_t hop_capacity;
	bool may_move_sources;
};

static bool *taken(const struct chooser *chooser, uint32_t address)
{
	return &chooser->is_taken[address - chooser->code->insns->address];
}

static bool is_moved(const struct insn *insn)
{
	return insn->marks & MARK_MOVED;
}

/* The first instruction that a short jump at `insn` could reach, or be reached from. */
static struct insn *first_near(const struct insn *insn, struct insn *lowest)
{
	struct insn *first = lowest + (insn - lowest);

	while (first > lowest && insn->address - first->address <= SHORT_REACH)
		first--;
	return first;
}

static bool is_near(const struct insn *centre, const struct insn *candidate, const struct insn *end)
{
	return candidate < end &&
	       candidate->address <= centre->address + SHORT_REACH + X86_64_SHORT_JUMP_SIZE;
}

/* A short branch to `insn` that has not moved, or NULL. */
static struct insn *short_source(const struct code *code, const struct insn *insn)
{
	const struct region *region = code_region_of(code, insn);

	if (!(insn->marks & MARK_SHORT_TARGET))
		return NULL;
	for (struct insn *other = first_near(insn, region->first);
	     is_near(insn, other, region->last); other++)
		if (operation_is_direct_branch(&other->op) && other->op.target == insn->address &&
		    !insn_is_long_branch(other) && !is_moved(other))
			return other;
	return NULL;
}

/* The instruction that goes on to `insn` and has not moved, or NULL. */
static struct insn *unmoved_before(const struct code *code, const struct insn *insn)
{
	struct insn *first = code_region_of(code, insn)->first;
	struct insn *before = insn > first ? first + (insn - first) - 1 : NULL;

	return before && operation_goes_on(&before->op) &&
			       !(before->marks & (MARK_MOVED | MARK_PADDING))
		       ? before
		       : NULL;
}

bool windows_has_door(const struct code *code, const struct insn *insn)
{
	return is_moved(insn) &&
	       (code->binary->cpu == LUGE_CPU_ARM64 || insn->marks & MARK_ANCHORED ||
		unmoved_before(code, insn) || short_source(code, insn));
}

static bool is_spare(const struct insn *door, const struct insn *insn)
{
	return insn->marks & MARK_PADDING || (is_moved(insn) && insn->region == door->region);
}

/* How many bytes a door has, up to those of a jump. `*limit` is the instruction after them. */
static uint32_t room_at(const struct chooser *chooser, struct insn *door, struct insn **limit)
{
	const struct code *code = chooser->code;
	const uint32_t enough = door->address + X86_64_JUMP_SIZE;
	uint32_t end = insn_end(door);
	struct insn *next = door + 1;

	for (; end < enough && next < code->insns + code->insn_count && next->address == end;
	     next++) {
		if (!is_spare(door, next) || windows_has_door(code, next))
			break;
		while (end < insn_end(next) && !*taken(chooser, end))
			end++;
	}
	*limit = next;
	return (uint32_t)least(end - door->address, X86_64_JUMP_SIZE);
}

/* Moves all that needs a door at `insn`, if it can. */
static bool close_door(const struct chooser *chooser, struct insn *insn)
{
	struct insn *source = short_source(chooser->code, insn);
	struct insn *before = unmoved_before(chooser->code, insn);

	if (insn->marks & MARK_ANCHORED || insn->op.is_pinned ||
	    (source && !chooser->may_move_sources))
		return false;
	for (; source; source = short_source(chooser->code, insn))
		source->marks |= MARK_MOVED;
	/* What follows a pinned instruction is anchored, so this one is not pinned. */
	if (before)
		before->marks |= MARK_MOVED;
	insn->marks |= MARK_MOVED;
	return true;
}

/* Returns whether more has moved. It first tries what makes no new door elsewhere. */
static bool widen(const struct chooser *chooser, struct insn *door)
{
	const struct code *code = chooser->code;
	struct insn *limit;

	if (room_at(chooser, door, &limit) == X86_64_JUMP_SIZE)
		return false;

	const bool can_go_on =
		limit < code_region_of(code, door)->last && !(limit->marks & MARK_PADDING);

	return (!short_source(code, door) && close_door(chooser, door)) ||
	       (can_go_on && !short_source(code, limit) && close_door(chooser, limit)) ||
	       close_door(chooser, door) || (can_go_on && close_door(chooser, limit));
}

static void widen_all(const struct chooser *chooser, const struct region *head)
{
	for (bool has_changed = true; has_changed;) {
		has_changed = false;
		CODE_EACH_INSN (chooser->code, head, insn)
			while (windows_has_door(chooser->code, insn) && widen(chooser, insn))
				has_changed = true;
	}
}

static void take(const struct chooser *chooser, uint32_t address, uint32_t size)
{
	memset(taken(chooser, address), true, size);
}

/* Five bytes that a short jump at `door` can reach and that never run, or 0. */
static uint32_t find_hop(const struct chooser *chooser, const struct insn *door)
{
	const struct code *code = chooser->code;
	const uint32_t from = door->address + X86_64_SHORT_JUMP_SIZE;
	uint32_t start = 0;
	uint32_t end = 0;

	for (const struct insn *insn = first_near(door, code->insns);
	     is_near(door, insn, code->insns + code->insn_count); insn++) {
		for (uint32_t at = insn->address; is_spare(door, insn) && at < insn_end(insn);
		     at++) {
			if (*taken(chooser, at) || at + SHORT_REACH < from)
				continue;
			start = at == end ? start : at;
			end = at + 1;
			if (end - start == X86_64_JUMP_SIZE)
				return start < from + SHORT_REACH ? start : 0;
		}
	}
	return 0;
}

/* Moves straight code that is long enough for a door of its own and a hop. */
static bool move_host(const struct chooser *chooser, const struct insn *door)
{
	const struct region *region = code_region_of(chooser->code, door);
	struct insn *first = NULL;

	for (struct insn *insn = first_near(door, region->first); is_near(door, insn, region->last);
	     insn++) {
		if (insn->op.is_pinned || insn->marks & (MARK_MOVED | MARK_PADDING))
			first = NULL;
		else if (!first || insn->marks & MARK_ANY_TARGET)
			first = insn;
		if (!first || insn_end(insn) - first->address < 2 * X86_64_JUMP_SIZE)
			continue;
		for (; first <= insn; first++)
			first->marks |= MARK_MOVED;
		return true;
	}
	return false;
}

static void add_hop(struct chooser *chooser, struct hop hop)
{
	struct code *code = chooser->code;

	code->hops = reserve(code->hops, &chooser->hop_capacity, code->hop_count + 1, sizeof hop);
	code->hops[code->hop_count++] = hop;
}

/* Takes the bytes of the doors. Those that are short are listed, with no hop as
 * yet. Returns false if one is too short even for that. */
static bool take_doors(struct chooser *chooser, const struct region *head)
{
	const struct insn *call = windows_entry_call(head);
	struct insn *limit;
	bool fits = true;

	CODE_EACH_INSN (chooser->code, head, insn) {
		if (!windows_has_door(chooser->code, insn))
			continue;

		const uint32_t room = room_at(chooser, insn, &limit);

		fits &= room >= X86_64_SHORT_JUMP_SIZE;
		if (room < X86_64_JUMP_SIZE)
			add_hop(chooser, (struct hop){ insn->address, 0 });
		take(chooser, insn->address,
		     room < X86_64_JUMP_SIZE ? (uint32_t)least(room, X86_64_SHORT_JUMP_SIZE)
					     : room);
	}
	if (call)
		take(chooser, call->address, call->op.size);
	return fits;
}

/* Saves or restores what is taken of the bytes within the function's reach. Returns their number.
 */
static size_t copy_taken(const struct chooser *chooser, const struct region *head, bool *copy,
			 bool restores)
{
	const struct code *code = chooser->code;
	const uint32_t margin = 2 * SHORT_REACH;
	size_t size = 0;

	for (const struct region *part = head; part; part = code_next_part(code, part)) {
		const uint32_t start =
			part->start - (uint32_t)least(margin, part->start - code->insns->address);
		const size_t count =
			least(part->end + margin, insn_end(&code->insns[code->insn_count - 1])) -
			start;

		if (copy)
			memcpy(restores ? taken(chooser, start) : copy + size,
			       restores ? copy + size : taken(chooser, start), count);
		size += count;
	}
	return size;
}

/* Returns true, or leaves all as it was; then `*hopless` is a door that lacks only a hop, or NULL.
 */
static bool place(struct chooser *chooser, const struct region *head, bool may_hop,
		  const struct insn **hopless)
{
	struct code *code = chooser->code;
	const size_t hops_before = code->hop_count;
	bool *before = allocate(copy_taken(chooser, head, NULL, false), sizeof *before);

	copy_taken(chooser, head, before, false);

	bool fits = take_doors(chooser, head) && (may_hop || code->hop_count == hops_before);

	*hopless = NULL;
	for (size_t i = hops_before; fits && i < code->hop_count; i++) {
		const struct insn *door = code_insn_at(code, code->hops[i].from);

		code->hops[i].at = find_hop(chooser, door);
		fits = code->hops[i].at != 0;
		if (fits)
			take(chooser, code->hops[i].at, X86_64_JUMP_SIZE);
		else
			*hopless = door;
	}
	if (!fits) {
		copy_taken(chooser, head, before, true);
		code->hop_count = hops_before;
	}
	free(before);
	return fits;
}

/* The call that leaves the entry no room for a door, or NULL. */
static const struct insn *early_call(const struct region *head)
{
	const struct insn *entry = function_entry(head);

	for (const struct insn *insn = entry;
	     insn < head->last && insn->address - entry->address < X86_64_JUMP_SIZE; insn++)
		if (insn->op.flow == FLOW_CALL)
			return insn;
	return NULL;
}

const struct insn *windows_entry_call(const struct region *head)
{
	const struct insn *call = early_call(head);

	return call && is_moved(call) ? call : NULL;
}

/* Only the door may lead to the call's copy, so that a shadow stack has its return address. The
 * forms are e8 rel32 and ff 15 rel32, with no prefix. */
static const struct insn *movable_early_call(const struct code *code, const struct region *head)
{
	const struct insn *call = code->binary->cpu == LUGE_CPU_X86_64 ? early_call(head) : NULL;

	if (!call || call->op.size != (call->op.origin ? 6 : 5) ||
	    !(call->op.origin ? call->op.distance_at : *code_bytes_of(code, call) == 0xe8))
		return NULL;
	CODE_EACH_INSN (code, head, insn)
		if (function_loops_with(head, insn))
			return NULL;
	for (const struct insn *insn = function_entry(head); insn < call; insn++)
		if (insn->op.flow != FLOW_NEXT || insn->op.is_pinned ||
		    insn[1].marks & MARK_ANY_TARGET)
			return NULL;
	return call;
}

/* Starts afresh with what must move. Returns false if some of that cannot. */
static bool move_sites(const struct code *code, const struct region *head)
{
	const struct insn *entry = function_entry(head);
	const struct insn *call = movable_early_call(code, head);
	bool can_move = true;

	CODE_EACH_INSN (code, head, insn) {
		const bool is_redirected =
			insn->marks & MARK_EXIT || function_loops_with(head, insn);
		const bool is_site = insn->marks & MARK_ENTRY ||
				     (call && insn >= entry && insn <= call) ||
				     (is_redirected && !insn_is_long_branch(insn));
		const bool must_move = is_site && !(insn->marks & MARK_DATA);

		insn->marks = (insn->marks & ~MARK_MOVED) | (must_move ? MARK_MOVED : 0);
		can_move &= !must_move || !insn->op.is_pinned || insn == call;
	}
	return can_move && is_moved(entry);
}

static bool try_function(struct chooser *chooser, const struct region *head, bool may_hop)
{
	const struct insn *hopless;

	move_sites(chooser->code, head);
	for (size_t hosts = 0; hosts <= MOST_HOSTS; hosts++) {
		widen_all(chooser, head);
		if (place(chooser, head, may_hop, &hopless))
			return true;
		if (!hopless || !move_host(chooser, hopless))
			break;
	}
	CODE_EACH_INSN (chooser->code, head, insn)
		insn->marks &= ~MARK_MOVED;
	return false;
}

/* What a doubtful function seems to pad with, or to be followed by, may yet run. */
static void distrust_padding(const struct code *code)
{
	bool is_doubtful = false;

	for (const struct region *region = code->regions;
	     region < code->regions + code->region_count; region++) {
		if (region->kind != REGION_GAP)
			is_doubtful =
				code->regions[region->head].doubt || region->kind == REGION_LINKAGE;
		for (struct insn *insn = region->first; is_doubtful && insn < region->last; insn++)
			insn->marks &= ~MARK_PADDING;
	}
}

static int by_door(const void *left, const void *right)
{
	return order_of(((const struct hop *)left)->from, ((const struct hop *)right)->from);
}

/* Hops come second, so that none takes the padding that a function needs for its last door. */
static void choose_for_x86_64(struct code *code)
{
	const struct insn *last = &code->insns[code->insn_count - 1];
	struct chooser chooser = { code, allocate(insn_end(last) - code->insns->address, 1), 0,
				   true };
	bool *is_placed = allocate(code->region_count, sizeof *is_placed);

	distrust_padding(code);
	for (size_t i = 0; i < code->region_count; i++)
		is_placed[i] = !code_is_traced(code, &code->regions[i]) ||
			       try_function(&chooser, &code->regions[i], false);
	for (size_t i = 0; i < code->region_count; i++) {
		for (int attempt = 0; !is_placed[i] && attempt < 2; attempt++) {
			chooser.may_move_sources = attempt;
			is_placed[i] = try_function(&chooser, &code->regions[i], true);
		}
		if (!is_placed[i])
			region_doubt(&code->regions[i], DOUBT_NO_ROOM);
	}
	if (code->hop_count)
		qsort(code->hops, code->hop_count, sizeof *code->hops, by_door);
	free(is_placed);
	free(chooser.is_taken);
}

void windows_choose(struct code *code)
{
	for (struct region *head = code->regions; head < code->regions + code->region_count; head++)
		if (code_is_traced(code, head) && !move_sites(code, head))
			region_doubt(head, DOUBT_NO_ROOM);
	if (code->binary->cpu == LUGE_CPU_X86_64 && code->insn_count)
		choose_for_x86_64(code);
}

const struct hop *windows_hop_from(const struct code *code, const struct insn *insn)
{
	const struct hop key = { .from = insn->address };

	return code->hop_count ? bsearch(&key, code->hops, code->hop_count, sizeof key, by_door)
			       : NULL;
}
