/* What a walk tells its visitor: the calls of a thread, in order of time.
 *
 * Whatever the trace holds, every enter has its leave, they nest, and time never goes back. A call
 * that was off the stack for a while, as in a coroutine, comes as several slices. */
#ifndef LUGE_READER_CALLS_VISITOR_H
#define LUGE_READER_CALLS_VISITOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum call_flag {
	/* Known at enter. */
	CALL_NO_ENTRY = 1,  /* began before what was recorded or selected: not counted in `calls` */
	CALL_RESUMED = 2,   /* a later slice of a call that was CALL_LEFT: not counted again */
	CALL_RECURSIVE = 4, /* its function is also further out on the stack */
	CALL_TRUE_START = 8, /* CALL_NO_ENTRY, but `when` noted its start: the duration is whole */
	CALL_HAS_ARGUMENT = 16,
	/* Known at leave. With neither of the first two, the call had its exit. */
	CALL_LEFT = 32,  /* unwound, or its stack was switched away from: it may be resumed */
	CALL_OPEN = 64,  /* still running where the events or the selected time end */
	CALL_TAIL = 128, /* its exit was a tail call */
	/* Its entry or exit read no clock, so its times are good only to the file's resolution. At
	 * enter this speaks of the entry alone. */
	CALL_COARSE = 256,
	CALL_COARSE_CALLEE = 512, /* so its self time is no better */
};

struct trace_call {
	uint32_t function;
	uint32_t flags;
	uint64_t serial; /* unique in its thread; the same in every slice and every walk */
	uint64_t argument;
	uint64_t start_ns;
	uint64_t earlier_ns; /* the duration of its earlier slices */
	/* Known at leave. */
	uint64_t end_ns;
	uint64_t duration_ns; /* from start to end, less the runtime's pauses */
	uint64_t self_ns;     /* the duration less that of its callees */
};

/* Whether this slice adds one to its function's `calls`. */
static inline bool call_is_counted(const struct trace_call *call)
{
	return !(call->flags & (CALL_NO_ENTRY | CALL_RESUMED));
}

/* What sums need of a whole call: one slice, from its entry to its exit. */
struct whole_call {
	uint32_t function;
	uint32_t flags; /* of them, CALL_RECURSIVE, CALL_COARSE and CALL_COARSE_CALLEE are right */
	uint64_t duration_ns;
	uint64_t self_ns;
};

enum point_kind {
	POINT_MARK,   /* bytes */
	POINT_CUSTOM, /* bytes */
	POINT_TYPED,  /* bytes; `value` is the type */
	POINT_PAUSE,  /* the runtime took `value` ns from `ns` on, which are charged to nobody */
	POINT_GAP,    /* history is missing for `value` ns from `ns` on; no call is open */
	POINT_ALLOC,  /* `value` bytes at `address` */
	POINT_FREE,   /* `address` */
	/* The tick before `ns` was late by `value` ns, so the time since the one before that may
	 * have gone to the wrong call. */
	POINT_LATE,
	/* The thread was off the CPU for `value` ns from `ns` on. That is self time of the
	 * innermost call, and where in its time since the last callback it lay is not known. */
	POINT_BLOCKED,
	POINT_PREEMPTED,
	POINT_UNPLACED, /* it has also waited for `value` ns, in pieces too short to place */
	POINT_VALUE,    /* of the innermost call: see values.h */
};

/* Something that happened between the enters and leaves. */
struct trace_point {
	enum point_kind kind;
	uint32_t size; /* of `bytes`, which have no NUL after them */
	const char *bytes;
	uint64_t ns;
	uint64_t value;
	uint64_t address;
	uint64_t clock_ns; /* as it was read, which among coarse calls is later than `ns` */
	/* Of the innermost call, if there is one. */
	uint64_t serial;
	uint32_t function;
	bool is_estimate;   /* it waited, but whether blocked or preempted is not sure */
	uint8_t value_kind; /* enum luge_value_kind */
	uint8_t label_size;
};

static inline bool point_is_wait(const struct trace_point *point)
{
	return point->kind == POINT_BLOCKED || point->kind == POINT_PREEMPTED;
}

/* The parts of a self time in which the thread was off the CPU. */
struct waits {
	uint64_t blocked_ns;
	uint64_t preempted_ns;
};

static inline void waits_add(struct waits *sum, struct waits more)
{
	sum->blocked_ns += more.blocked_ns;
	sum->preempted_ns += more.preempted_ns;
}

/* Nothing, for a point that is no wait. */
static inline struct waits waits_of(const struct trace_point *point)
{
	return (struct waits){ point->kind == POINT_BLOCKED ? point->value : 0,
			       point->kind == POINT_PREEMPTED ? point->value : 0 };
}

static inline uint64_t waits_ns(struct waits waits)
{
	return waits.blocked_ns + waits.preempted_ns;
}

/* As much of them as fits in that time. */
struct waits waits_within(struct waits waits, uint64_t ns);

/* Any callback may be NULL. What it is given lasts until it returns. `depth` is the number of calls
 * that are open around the call or point. */
struct trace_visitor {
	void *context;
	void (*enter)(void *context, const struct trace_call *call, size_t depth);
	void (*leave)(void *context, const struct trace_call *call, size_t depth);
	void (*point)(void *context, const struct trace_point *point, size_t depth);
	/* A call that was CALL_LEFT will not be resumed. Only `function`, `flags`, `serial` and
	 * `earlier_ns`, which is now its whole duration, are set. */
	void (*abandon)(void *context, const struct trace_call *call);
	/* For a visitor with no `enter`. A walk may tell it of whole calls here, many at a time, in
	 * place of `leave`. That is much faster. */
	void (*leave_many)(void *context, const struct whole_call *calls, size_t count);
};

struct walk_totals {
	uint64_t events;    /* stored entries and exits, among those selected */
	uint64_t traced_ns; /* the sum of all self times */
	uint64_t first_ns;  /* of the first and the last callback; both 0 if there was none */
	uint64_t last_ns;
	uint64_t paused_ns; /* the runtime's pauses */
	uint64_t late_ticks;
	uint64_t longest_late_ns;
	struct waits waits;    /* within `traced_ns` */
	uint64_t unplaced_ns;  /* waiting that counts as running */
	uint64_t estimated_ns; /* preemption that may have been blocking */
};

/* Adds those of another thread, or of another part of the same. */
void walk_totals_add(struct walk_totals *sum, const struct walk_totals *more);

#endif
