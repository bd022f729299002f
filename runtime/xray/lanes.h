/* A lane is what a built-in mode keeps for one thread. Its thread uses it without a lock, through
 * event/lane.h, and another thread can take it away for a while. All of this must be quiet. */
#ifndef LUGE_RUNTIME_XRAY_LANES_H
#define LUGE_RUNTIME_XRAY_LANES_H

#include "runtime/event/aside.h"
#include "runtime/event/dispatch.h"
#include "runtime/xray/options.h"

enum { LUGE_LANE_BACKLOG = 1 << 17 };

/* What a luge_bare_handler was given. */
struct luge_sled_report {
	uint8_t kind; /* enum luge_sled_kind */
	bool has_argument;
	uint32_t position;
	union {
		uint32_t packed_id;
		uint32_t size; /* of an event's bytes */
	};
	uint64_t value;
	const void *bytes;
};

/* An event of a signal handler that cut in on another. Its bytes, if any, fill the next items. */
struct luge_waiting_event {
	struct luge_sled_report report;
	uint64_t ticks;
};

/* Stands first in a struct of the mode's own, which starts out as zeroes. */
struct luge_lane {
	_Atomic uint32_t busy_position; /* of the event being handled, or 0 */
	_Atomic uint32_t turn;          /* the thread may use it while this is the mode's turn */
	uint32_t owner;                 /* the `tid` of the thread's record */
	uint32_t tid;
	uint32_t pid;
	uint32_t run;      /* what it holds is of this run of the mode; 0 if it holds nothing */
	bool is_inherited; /* the thread has forked, and this is the child */
	uint64_t last_ticks;
	_Atomic uint64_t queued;
	struct luge_waiting_event *backlog;
};

/* What a mode does with an event. One thread's come one at a time, and `ticks` never falls. Fit to
 * run straight from a sled. */
typedef void luge_lane_work(struct luge_lane *lane, const struct luge_sled_report *report,
			    uint64_t ticks);

/* `is_ours` is false for a lane whose thread is held up in mid-event. It may then only be read. */
typedef void luge_lane_visitor(struct luge_lane *lane, bool is_ours);

struct luge_lanes {
	_Atomic uint32_t turn; /* 0 while the mode takes no events */
	_Atomic uint32_t run;
	_Atomic uint64_t lost;
	enum luge_xray_scope mode;
	size_t lane_size;
	/* Readies a lane for a run, dropping whatever it holds. Returns false without memory. */
	bool (*begin)(struct luge_lane *lane);
	luge_lane_work *work;
	/* Moves all that it holds to the log. */
	luge_lane_visitor *collect;
};

/* Begins a run. Needs the engine's lock. */
void luge_lanes_open(struct luge_lanes *lanes);

enum luge_collection {
	LUGE_LANES_CLOSE = 1,   /* the run ends */
	LUGE_LANES_LEAVING = 2, /* an event that the caller has cut in on will never go on */
};

/* Collects every lane of the run, while their threads wait. */
void luge_lanes_collect(struct luge_lanes *lanes, unsigned how);

/* Collects the calling thread's. */
void luge_lanes_collect_own(struct luge_lanes *lanes);

/* Work aside, for struct luge_lanes: lets the calling thread use its lane, if it can. */
luge_aside_work luge_lanes_join;

/* In the child of a fork: what the lanes hold is the parent's to log. */
void luge_lanes_forked(struct luge_lanes *lanes);

#endif
