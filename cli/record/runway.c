#include "cli/record/runway.h"

#include "cli/core/order.h"
#include "common/format.h"
#include "common/clock.h"
#include "common/new_trace.h"

#include <unistd.h>

enum {
	STEP = 2 << 20,
	/* A writer that reached a step while it was being prepared would have to wait for it. Room
	 * that is nearer than this is left to the writers, so that both work at once. */
	STEPS_CLEAR = 3,
	/* What is left over stays in the file, as zeros: a daemon may still be writing, so the file
	 * cannot be cut. */
	LONGEST = 8 * STEP,
	SHARE_OF_FILE = 8,
	SHORTEST_WAIT_NS = 500 * 1000,
	LONGEST_WAIT_NS = 16 * 1000 * 1000,
};

/* As long as the writers have lately taken for half a step, so a slow trace costs few wakings. */
static uint64_t begin_wait(struct runway *runway, uint64_t end)
{
	const uint64_t now = luge_monotonic_ns();
	const uint64_t elapsed = least(now - runway->waited_at_ns, LONGEST_WAIT_NS);
	const uint64_t wait = elapsed * (STEP / 2) / greatest(end - runway->end, STEP / 4);

	runway->waited_at_ns = now;
	runway->end = end;
	return least(greatest(wait, SHORTEST_WAIT_NS), LONGEST_WAIT_NS);
}

uint64_t runway_extend(struct runway *runway)
{
	struct luge_file_header header;

	if (pread(runway->file, &header, sizeof header, 0) != sizeof header ||
	    header.flags & (LUGE_FILE_RING | LUGE_FILE_PROFILE) || header.loss)
		return UINT64_MAX;

	const uint64_t clear = (header.end / STEP + STEPS_CLEAR) * STEP;
	const uint64_t start = greatest(runway->ready, clear);

	if (start + STEP - header.end > least(header.end / SHARE_OF_FILE, LONGEST))
		return begin_wait(runway, header.end);
	if (start + STEP > header.max_size || !luge_within_size_limit(start + STEP) ||
	    !runway_prepare(runway->file, start, STEP))
		return UINT64_MAX;
	runway->ready = start + STEP;
	return 0;
}
