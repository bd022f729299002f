#include "reader/index/ids.h"

#include "reader/base/order.h"

/* Gives ids below `limit` the meaning that they have in `process`, unless they have one. */
static void map_ids(struct pool *pool, struct id_map *map, const struct trace *trace,
		    const struct process_ids *process, uint32_t limit)
{
	for (size_t at = 0; at < process->range_count; at++) {
		const struct id_range range = process->ranges[at];
		const uint32_t *functions = trace->modules[range.module].functions;
		const uint32_t end = (uint32_t)least(
			range.first_id + trace->modules[range.module].function_count, limit);

		map->functions =
			pool_reserve(pool, map->functions, &map->capacity, end, sizeof *functions);
		for (; map->count < end; map->count++)
			map->functions[map->count] = FUNCTION_UNKNOWN;
		for (uint32_t id = range.first_id; id < end; id++)
			if (map->functions[id] == FUNCTION_UNKNOWN)
				map->functions[id] = functions[id - range.first_id];
	}
}

void id_map_fill(struct pool *pool, struct id_map *map, const struct trace *trace,
		 const struct process_ids *own)
{
	const struct process_ids *ancestor = own;
	uint32_t limit = UINT32_MAX;

	if (map->source == own)
		return;
	map->source = NULL;
	map->count = 0;
	/* The count ends a circle of ancestors in a damaged file. */
	for (size_t left = least(trace->process_count + 1, MOST_GENERATIONS); left; left--) {
		map_ids(pool, map, trace, ancestor, limit);
		if (!ancestor->forked_from)
			break;
		limit = (uint32_t)least(limit, ancestor->inherited_ids);
		ancestor = ancestor->forked_from;
	}
	for (size_t at = 0; at < own->switch_count; at++)
		if (own->switches[at].id < map->count)
			map->functions[own->switches[at].id] |= ID_SWITCHED;
	map->source = own;
}

const struct id_range *id_range_of(const struct trace *trace, const struct process_ids *process,
				   uint32_t id)
{
	for (size_t left = least(trace->process_count + 1, MOST_GENERATIONS); left && process;
	     left--) {
		for (size_t at = 0; at < process->range_count; at++) {
			const struct id_range range = process->ranges[at];
			const struct trace_module *module = &trace->modules[range.module];

			if (id >= range.first_id && id - range.first_id < module->function_count)
				return &process->ranges[at];
		}
		process = id < process->inherited_ids ? process->forked_from : NULL;
	}
	return NULL;
}

uint32_t id_look_up(const struct trace *trace, const struct process_ids *process, uint32_t id)
{
	const struct id_range *range = id_range_of(trace, process, id);

	return range ? trace->modules[range->module].functions[id - range->first_id]
		     : FUNCTION_UNKNOWN;
}

const struct function_switch *last_switch(const struct process_ids *process, uint32_t id,
					  uint64_t ns)
{
	size_t low = 0;

	for (size_t high = process->switch_count; low < high;) {
		const size_t middle = low + (high - low) / 2;
		const struct function_switch *change = &process->switches[middle];

		if (change->id < id || (change->id == id && change->ns <= ns))
			low = middle + 1;
		else
			high = middle;
	}
	return low && process->switches[low - 1].id == id ? &process->switches[low - 1] : NULL;
}
