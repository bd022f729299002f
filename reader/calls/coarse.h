/* Places the time between two exact events that have coarse ones in between.
 *
 * If a tick has come in that stretch, its record says where the time goes. If none has, the stretch
 * is charged to the function that the latest tick found running, should that run in it. Over many
 * such stretches each function then gets its share, just as it does from the ticks themselves. A
 * stretch that ends in a wait is placed likewise, for as much as the wait says is due. */
#ifndef LUGE_READER_CALLS_COARSE_H
#define LUGE_READER_CALLS_COARSE_H

#include <stdint.h>

/* As each block begins, the time of coarse events is behind by this many periods at most. */
enum { OVERDUE_PERIODS = 4 };

struct stretch_end {
	const uint32_t *charge_at; /* the record ahead of which time is to advance; NULL for none */
	const uint32_t *record;    /* the reading that ends the stretch */
};

/* Looks through the records from `at`, a coarse event, to the next reading of the clock. `top_id`
 * is that of the innermost call there. */
struct stretch_end coarse_stretch_end(const uint32_t *at, const uint32_t *limit, uint32_t top_id,
				      uint32_t sampled_id);

#endif
