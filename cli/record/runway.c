#include "cli/record/runway.h"

#include "common/format.h"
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

static uint64_t wait_after(const struct runway *runway, uint64_t end)
{
	if (end > runway->end || !runway->wait_ns)
		return SHORTEST_WAIT_NS;
	return runway->wait_ns * 2 < LONGEST_WAIT_NS ? runway->wait_ns * 2 : LONGEST_WAIT_NS;
}

uint64_t runway_extend(struct runway *runway)
{
	struct luge_file_header header;

	if (pread(runway->file, &header, sizeof header, 0) != sizeof header ||
	    header.flags & (LUGE_FILE_RING | LUGE_FILE_PROFILE) || header.loss)
		return UINT64_MAX;

	const uint64_t share = header.end / SHARE_OF_FILE;
	const uint64_t clear = (header.end / STEP + STEPS_CLEAR) * STEP;
	const uint64_t start = runway->ready > clear ? runway->ready : clear;

	runway->wait_ns = wait_after(runway, header.end);
	runway->end = header.end;
	if (start + STEP - header.end > (share < LONGEST ? share : LONGEST))
		return runway->wait_ns;
	if (start + STEP > header.max_size || !luge_within_size_limit(start + STEP) ||
	    !runway_prepare(runway->file, start, STEP))
		return UINT64_MAX;
	runway->ready = start + STEP;
	return 0;
}
