#include "runtime/xray/lanes.h"

#include "runtime/error.h"
#include "runtime/xray/event/lane.h"
#include "runtime/xray/spin.h"

#include <inttypes.h>

/* How often to nap for threads that are in mid-event: for a second or two. */
enum { PATIENCE = 20000 };

/* Held to join and to collect, in any mode. */
static _Atomic bool lock;

static uint32_t new_number(void)
{
	static _Atomic uint32_t last;
	const uint32_t number = ++last;

	return number ? number : ++last;
}

void luge_lanes_open(struct luge_lanes *lanes)
{
	luge_threads_init();
	lanes->run = new_number();
	lanes->turn = new_number();
}

static struct luge_lane *lane_in_run(const struct luge_lanes *lanes,
				     const struct luge_thread *thread)
{
	struct luge_lane *lane = thread ? thread->lanes[lanes->mode] : NULL;

	return lane && lanes->turn && lane->run == lanes->run ? lane : NULL;
}

static void collect(const struct luge_lanes *lanes, struct luge_lane *lane, bool is_ours)
{
	if (is_ours)
		luge_lane_catch_up(lanes, lane);
	lanes->collect(lane, is_ours);
}

/* Once a thread has been seen out of its lane, it finds the new turn on its next way in. The load
 * is paired with the release in luge_lane_mark(). */
static bool wait_for(const struct luge_lane *lane, unsigned *patience)
{
	for (; lane->busy_position; --*patience) {
		if (!luge_os_thread_is_alive(lane->tid))
			return true;
		if (!*patience)
			return false;
		luge_nap();
	}
	return true;
}

void luge_lanes_collect(struct luge_lanes *lanes, unsigned how)
{
	const struct luge_thread *self = luge_os_local()->thread;
	unsigned patience = PATIENCE;

	luge_spin_lock(&lock);
	if (lanes->turn) {
		/* A thread marks its lane busy and then reads the turn, with no fence. We supply
		 * that: either it sees this turn, or we see its mark. */
		lanes->turn = new_number();
		luge_code_fence_threads();
	}
	for (struct luge_thread *thread = luge_thread_first(); thread; thread = thread->next) {
		struct luge_lane *lane = lane_in_run(lanes, thread);

		if (lane && thread == self && how & LUGE_LANES_LEAVING)
			lane->busy_position = 0;
		if (lane)
			collect(lanes, lane,
				thread == self ? !lane->busy_position : wait_for(lane, &patience));
	}
	if (how & LUGE_LANES_CLOSE)
		lanes->turn = lanes->run = 0;
	luge_spin_unlock(&lock);

	const uint64_t lost = atomic_exchange(&lanes->lost, 0);

	if (lost)
		luge_warn("the XRay log lacks %" PRIu64 " events: there was no memory for them",
			  lost);
}

void luge_lanes_collect_own(struct luge_lanes *lanes)
{
	if (!lanes->turn)
		return;
	luge_spin_lock(&lock);

	struct luge_lane *lane = lane_in_run(lanes, luge_os_local()->thread);

	if (lane)
		collect(lanes, lane, true);
	luge_spin_unlock(&lock);
}

static struct luge_lane *lane_for(const struct luge_lanes *lanes, struct luge_thread *thread)
{
	struct luge_lane *lane = thread->lanes[lanes->mode];

	if (lane)
		return lane;
	lane = luge_os_allocate(lanes->lane_size + LUGE_LANE_BACKLOG * sizeof *lane->backlog);
	if (lane)
		lane->backlog = (void *)((char *)lane + lanes->lane_size);
	thread->lanes[lanes->mode] = lane;
	return lane;
}

/* The lane may have been left by an earlier run, or by a thread that has ended. */
static void enter(const struct luge_lanes *lanes, struct luge_lane *lane, uint32_t owner)
{
	if (lane->run != lanes->run || lane->owner != owner) {
		if (lane->run == lanes->run)
			collect(lanes, lane, true);
		lane->busy_position = 0;
		lane->queued = 0;
		lane->owner = owner;
		lane->tid = luge_os_thread_id();
		lane->pid = luge_process_id();
		lane->run = lanes->begin(lane) ? lanes->run : 0;
		lane->is_inherited = false;
	}
	lane->turn = lane->run ? lanes->turn : 0;
}

void luge_lanes_join(void *context, struct luge_quiet *quiet)
{
	const struct luge_lanes *lanes = context;
	struct luge_thread *thread = luge_thread_current();

	(void)quiet;
	luge_spin_lock(&lock);

	struct luge_lane *lane = thread && lanes->turn ? lane_for(lanes, thread) : NULL;

	if (lane)
		enter(lanes, lane, thread->tid);
	luge_spin_unlock(&lock);
}

void luge_lanes_forked(struct luge_lanes *lanes)
{
	struct luge_lane *own = lane_in_run(lanes, luge_os_local()->thread);

	lock = false;
	lanes->lost = 0;
	if (own)
		own->is_inherited = true;
	if (lanes->turn)
		luge_lanes_open(lanes);
}
