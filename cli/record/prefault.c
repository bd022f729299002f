#include "cli/record/prefault.h"

#include "common/clock.h"
#include "common/format.h"
#include "common/new_trace.h"
#include "reader/base/order.h"

#include <unistd.h>

enum {
	STEP = 2 << 20,
	/* A writer blocks on pages that are being prefaulted, so this many steps past the trace's
	 * end are left to the writers. */
	STEPS_CLEAR = 3,
	/* Limits on how far ahead to go. Unused pages stay in the file as zeros: it cannot be
	 * truncated, since a daemon may still be writing. */
	LONGEST = 8 * STEP,
	SHARE_OF_FILE = 8,
	SHORTEST_WAIT_NS = 500 * 1000,
	LONGEST_WAIT_NS = 16 * 1000 * 1000,
};

/* Returns the time that the writers have lately needed for half a step, so that a slowly growing
 * trace causes few wake-ups. */
static uint64_t begin_wait(struct prefault *prefault, uint64_t end)
{
	const uint64_t now = luge_monotonic_ns();
	const uint64_t elapsed = least(now - prefault->waited_at_ns, LONGEST_WAIT_NS);
	const uint64_t wait = elapsed * (STEP / 2) / greatest(end - prefault->end, STEP / 4);

	prefault->waited_at_ns = now;
	prefault->end = end;
	return least(greatest(wait, SHORTEST_WAIT_NS), LONGEST_WAIT_NS);
}

uint64_t prefault_step(struct prefault *prefault)
{
	struct luge_file_header header;

	if (pread(prefault->file, &header, sizeof header, 0) != sizeof header ||
	    header.flags & (LUGE_FILE_RING | LUGE_FILE_PROFILE) || header.loss)
		return UINT64_MAX;

	const uint64_t clear = (header.end / STEP + STEPS_CLEAR) * STEP;
	const uint64_t start = greatest(prefault->ready, clear);

	if (start + STEP - header.end > least(header.end / SHARE_OF_FILE, LONGEST))
		return begin_wait(prefault, header.end);
	if (start + STEP > header.max_size || !luge_within_size_limit(start + STEP) ||
	    !prefault_range(prefault->file, start, STEP))
		return UINT64_MAX;
	prefault->ready = start + STEP;
	return 0;
}
