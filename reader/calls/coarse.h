/* Keeps a stack's time among coarse events, which have that of the latest reading of the clock, and
 * places the time between two exact events that have coarse ones in between.
 *
 * If a tick has come in that stretch, its record says where the time goes. If none has, the stretch
 * is charged to the function that the latest tick found running, should that run in it. Over many
 * such stretches each function then gets its share, just as it does from the ticks themselves. A
 * stretch that ends in a wait is placed likewise, for as much as the wait says is due. */
#ifndef LUGE_READER_CALLS_COARSE_H
#define LUGE_READER_CALLS_COARSE_H

#include "reader/calls/frames.h"

/* As each block begins, the time of coarse events is behind by this many periods at most. */
enum { OVERDUE_PERIODS = 4 };

struct coarse_time {
	uint64_t stamp;      /* LUGE_TIME_COARSE, or no time at all in a file that has none */
	bool is_adrift;      /* there has been a coarse event since the latest reading */
	uint32_t sampled_id; /* the function that the latest tick found running */
	/* What a look ahead has found. That ends with its block. */
	const struct block *planned_block;
	const uint32_t *charge_at;
	uint64_t charge_until_ns;
};

static inline bool is_coarse(const struct coarse_time *coarse, const uint32_t *record)
{
	return *record & 3 && record[1] == coarse->stamp;
}

/* Ahead of the record at the stack's cursor. A run of plain events must stop at `charge_at`. */
void coarse_place_time(struct coarse_time *coarse, struct stack *stack);

/* Moves the stack's time to a record that is no event. Returns the time that the record has. */
uint64_t coarse_reach_other(struct coarse_time *coarse, struct stack *stack,
			    const uint32_t *record);

/* Once the record has been reached. */
void coarse_read_pause(struct coarse_time *coarse, struct stack *stack, const uint32_t *record,
		       uint64_t clock_ns);

void coarse_read_omitted(struct coarse_time *coarse, struct stack *stack, const uint32_t *record);

#endif
