/* Records name functions by ids, which belong to a process. These lead to the trace's functions. */
#ifndef LUGE_READER_INDEX_IDS_H
#define LUGE_READER_INDEX_IDS_H

#include "reader/base/pool.h"
#include "reader/index/trace.h"

/* A module as one process loaded it. */
struct id_range {
	uint32_t first_id;
	uint32_t module;
};

/* A function was patched or unpatched while the process ran. */
struct function_switch {
	uint64_t ticks;
	uint64_t ns; /* known once the whole file has been scanned */
	uint32_t id;
	uint32_t state; /* enum luge_switch_state */
};

/* This many ancestors of a process are followed at most, since a damaged file can have a circle. */
enum { MOST_GENERATIONS = 4096 };

/* What the file says about the ids of one process. */
struct process_ids {
	uint32_t number;   /* of the process, as the file has it */
	bool is_described; /* the file has its process chunk */
	bool has_ended;    /* and after that, a note of its end */
	uint64_t begun_ticks;
	struct trace_clock clock;
	const struct process_ids *forked_from; /* or NULL */
	uint32_t inherited_ids;
	struct id_range *ranges;
	size_t range_count;
	size_t range_capacity;
	struct function_switch *switches; /* by id, then by time */
	size_t switch_count;
	size_t switch_capacity;
};

static inline const struct trace_clock *thread_clock(const struct trace *trace, size_t thread)
{
	return &trace->processes[trace->threads[thread].process].ids->clock;
}

/* Set beside the function of an id that was switched on or off at some time. */
#define ID_SWITCHED 0x80000000U

/* The function of every id of one process, inherited ones included. All zero is empty. */
struct id_map {
	uint32_t *functions;
	uint32_t count;
	size_t capacity;
	const struct process_ids *source; /* what it was filled from */
};

/* Fills the map for that process, unless it holds it already. */
void id_map_fill(struct pool *pool, struct id_map *map, const struct trace *trace,
		 const struct process_ids *own);

static inline uint32_t id_function(const struct id_map *map, uint32_t id)
{
	return id < map->count ? map->functions[id] & ~ID_SWITCHED : FUNCTION_UNKNOWN;
}

/* The module that has the id, or NULL. */
const struct id_range *id_range_of(const struct trace *trace, const struct process_ids *process,
				   uint32_t id);

/* What id_function() would give, without filling a map. */
uint32_t id_look_up(const struct trace *trace, const struct process_ids *process, uint32_t id);

/* The last time that the id was switched up to `ns`, or NULL. */
const struct function_switch *last_switch(const struct process_ids *process, uint32_t id,
					  uint64_t ns);

#endif
