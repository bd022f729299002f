#include "runtime/xray/event/lane.h"

enum {
	ITEM = sizeof(struct luge_waiting_event),
	JUST_ABOVE = 1 << 12,
	JOINS_BEFORE_GIVING_UP = 16,
};

static uint64_t items_for(const struct luge_sled_report *report)
{
	return 1 + (report->bytes ? ((uint64_t)report->size + ITEM - 1) / ITEM : 0);
}

/* Only handlers of this thread compete, and each ends before the one that it cut in on goes on. */
static bool enqueue(struct luge_lane *lane, const struct luge_sled_report *report)
{
	const uint64_t ticks = luge_clock_ticks();
	uint64_t place = lane->queued;

	do {
		if (place + items_for(report) > LUGE_LANE_BACKLOG)
			return false;
	} while (!atomic_compare_exchange_weak(&lane->queued, &place, place + items_for(report)));

	struct luge_waiting_event *event = &lane->backlog[place];
	volatile uint8_t *bytes = (uint8_t *)(event + 1);

	event->report = *report;
	event->report.bytes = report->bytes ? event + 1 : NULL;
	event->ticks = ticks;
	for (uint32_t i = 0; report->bytes && i < report->size; i++)
		bytes[i] = ((const uint8_t *)report->bytes)[i];
	return true;
}

void luge_lane_catch_up(const struct luge_lanes *lanes, struct luge_lane *lane)
{
	const uint64_t queued = lane->queued;

	for (uint64_t i = 0; i < queued;) {
		const struct luge_waiting_event *event = &lane->backlog[i];
		const void *bytes = event->report.bytes;
		/* A handler that left by longjmp may not have filled what it took. */
		const bool is_whole = event->ticks && (!bytes || bytes == event + 1) &&
				      items_for(&event->report) <= queued - i;

		if (is_whole)
			lanes->work(lane, &event->report, luge_lane_time(lane, event->ticks));
		i += is_whole ? items_for(&event->report) : 1;
	}
	for (uint64_t i = 0; i < queued; i++)
		((volatile struct luge_waiting_event *)lane->backlog)[i].ticks = 0;
	lane->queued = 0;
}

static void catch_up_aside(void *context, struct luge_quiet *quiet)
{
	struct luge_lanes *lanes = context;
	struct luge_lane *lane = luge_lane_own(lanes->mode);

	(void)quiet;
	if (lane && luge_lane_enter(lanes, lane, 0)) {
		luge_lane_catch_up(lanes, lane);
		luge_lane_mark(lane, 0);
	}
}

/* With signals blocked, or a storm of them could fill the backlog faster than it empties. */
void luge_lane_finish(struct luge_lanes *lanes, const struct luge_lane *lane)
{
	if (luge_lane_has_backlog(lane))
		luge_aside(catch_up_aside, lanes);
}

/* A signal handler runs below the event that it cut in on, or on another stack. An event just above
 * that one, or anywhere above once the backlog is full, shows that it has left by longjmp. */
static bool has_cut_in(const struct luge_lane *lane, uint32_t position)
{
	const uint32_t busy = lane->busy_position;

	return busy && position - (busy & ~1U) >=
			       (lane->queued == LUGE_LANE_BACKLOG ? 1U << 31 : JUST_ABOVE);
}

void luge_lane_handle_slowly(uint32_t kind, uint32_t position, uint32_t number, uint64_t value,
			     const void *bytes, struct luge_lanes *lanes)
{
	const struct luge_sled_report report = { (uint8_t)(kind % LUGE_WITH_ARGUMENT),
						 kind >= LUGE_WITH_ARGUMENT,
						 position,
						 { number },
						 value,
						 bytes };

	for (int i = 0; lanes->turn && i < JOINS_BEFORE_GIVING_UP; i++) {
		struct luge_lane *lane = luge_lane_own(lanes->mode);

		if (lane && has_cut_in(lane, position)) {
			if (enqueue(lane, &report))
				return;
			break;
		}
		if (lane)
			luge_lane_finish(lanes, lane);
		if (lane && luge_lane_enter(lanes, lane, position)) {
			lanes->work(lane, &report, luge_lane_time(lane, luge_clock_ticks()));
			luge_lane_mark(lane, 0);
			luge_lane_finish(lanes, lane);
			return;
		}
		luge_aside(luge_lanes_join, lanes);
	}
	if (lanes->turn)
		lanes->lost++;
}
