#include "reader/calls/coarse.h"

#include "reader/calls/records.h"
#include "reader/calls/waiting.h"

struct stretch_end {
	const uint32_t *charge_at; /* the record ahead of which time is to advance; NULL for none */
	const uint32_t *record;    /* the reading that ends the stretch */
};

/* Looks through the records from `at`, a coarse event, to the next reading of the clock. `top_id`
 * is that of the innermost call there. */
static struct stretch_end find_stretch_end(const uint32_t *at, const uint32_t *limit,
					   uint32_t top_id, uint32_t sampled_id)
{
	const uint32_t sampled_entry = sampled_id << 2 | LUGE_KIND_ENTRY;
	const uint32_t *charge_at = top_id == sampled_id ? at : NULL;

	for (; at < limit && *at; at += luge_record_words(*at)) {
		const uint32_t type = luge_record_type(*at);

		if (*at & 3 && at[1] == LUGE_TIME_COARSE) {
			if (*at == sampled_entry && !charge_at)
				charge_at = at + LUGE_ENTRY_WORDS;
		} else if (!(*at & 3) &&
			   (luge_record_is_tick_or_wake(type) || type == LUGE_RECORD_EPOCH)) {
			break;
		} else if (*at & 3 || luge_record_is_reading(type)) {
			return (struct stretch_end){ charge_at, at };
		}
	}
	return (struct stretch_end){ 0 };
}

/* Ahead of the first coarse event after a reading, or in a block. A longer stretch is a stall,
 * which has come after the last of them, or there would be a tick among them. */
static void plan_stretch(struct coarse_time *coarse, const struct stack *stack)
{
	const struct stretch_end end =
		find_stretch_end(stack->cursor.at, stack->cursor.limit,
				 stack->frames[stack->depth].id, coarse->sampled_id);

	coarse->is_adrift = true;
	coarse->planned_block = stack->cursor.block;
	if (!end.charge_at)
		return;

	const uint64_t length = record_ns(stack, end.record[1]) - stack->now;
	const bool is_wait =
		!(*end.record & 3) && luge_record_type(*end.record) == LUGE_RECORD_WAIT;
	const uint64_t due = is_wait ? waiting_sampled_ns(end.record, length) : length;

	coarse->charge_until_ns = stack->now + due;
	if (due <= stack->cursor.file->resolution_ns)
		coarse->charge_at = end.charge_at;
}

void coarse_place_time(struct coarse_time *coarse, struct stack *stack)
{
	if (coarse->sampled_id && is_coarse(coarse, stack->cursor.at) &&
	    (!coarse->is_adrift || coarse->planned_block != stack->cursor.block))
		plan_stretch(coarse, stack);
	if (coarse->charge_at && stack->cursor.at >= coarse->charge_at) {
		stack->now = greatest(stack->now, coarse->charge_until_ns);
		coarse->charge_at = NULL;
	}
}

uint64_t coarse_reach_other(struct coarse_time *coarse, struct stack *stack, const uint32_t *record)
{
	const uint64_t clock_ns = record_ns(stack, record[1]);

	coarse->is_adrift &= !luge_record_is_reading(luge_record_type(*record));
	advance_time(stack, coarse->is_adrift ? stack->now : clock_ns);
	if (luge_record_type(*record) == LUGE_RECORD_TICK)
		coarse->sampled_id = stack->frames[stack->depth].id;
	return clock_ns;
}

/* Among coarse events it only takes its length, and the next tick has the rest. But if that tick is
 * overdue, waiting for it would make a stall of whichever call it found. */
void coarse_read_pause(struct coarse_time *coarse, struct stack *stack, const uint32_t *record,
		       uint64_t clock_ns)
{
	const uint64_t length = least(clock_duration(stack->cursor.clock, record_u64(record + 2)),
				      clock_ns - stack->before);

	if (clock_ns - length - stack->before >
	    OVERDUE_PERIODS * (uint64_t)stack->cursor.file->resolution_ns)
		coarse->is_adrift = false;
	stack->now = coarse->is_adrift ? stack->before + length : clock_ns;
	if (length)
		calls_point(&stack->calls, &(struct trace_point){ .kind = POINT_PAUSE,
								  .ns = stack->now - length,
								  .value = length });
}

void coarse_read_omitted(struct coarse_time *coarse, struct stack *stack, const uint32_t *record)
{
	const uint32_t payload = luge_record_words(*record) > 2 ? record[2] : 0;

	if (record[1] != LUGE_TIME_COARSE)
		advance_time(stack, record_ns(stack, record[1]));
	coarse->is_adrift = payload & LUGE_OMITTED_COARSE ||
			    (coarse->is_adrift && record[1] == LUGE_TIME_COARSE);
	if (payload >> 2)
		coarse->sampled_id = payload >> 2;
}
