#include "runtime/features/budget/meter.h"

#include "common/clock.h"

enum {
	SAMPLED_DEPTH = 256,
	SETS = 5,
	TALLIES = 64,
	/* To count a coarse event costs as much as to record it. So while all is calm, this part of
	 * a long block stands for the whole. */
	SAMPLED_PART = 8,
	LEAST_SAMPLE_WORDS = 2048,
};

struct luge_meter luge_meter;

void luge_meter_init(void)
{
	luge_meter.costs = luge_module_key_create(LUGE_SLOTS * sizeof(struct luge_module_costs));
	luge_meter.last_cpu = luge_thread_key_create(sizeof(uint64_t));
}

/* One allocation holds the sets, and then the functions. */
static size_t memory_size(uint32_t count)
{
	return SETS * luge_function_set_words(count) * sizeof(uint64_t) +
	       count * sizeof(struct luge_cost);
}

void luge_meter_add_module(const struct luge_recording *recording, struct luge_module *module)
{
	struct luge_module_costs *costs = luge_costs_of(module, recording->slot);
	const uint32_t count = module->unit.count;
	const size_t words = luge_function_set_words(count);
	_Atomic uint64_t *memory = costs->functions ? NULL : luge_os_allocate(memory_size(count));

	if (!memory)
		return;
	costs->module = module;
	costs->next = luge_meter.first[recording->slot];
	costs->ran = luge_function_set_in(memory, count);
	costs->condemned = luge_function_set_in(memory + words, count);
	costs->throttled = luge_function_set_in(memory + 2 * words, count);
	costs->to_coarsen = luge_function_set_in(memory + 3 * words, count);
	costs->coarsened = luge_function_set_in(memory + 4 * words, count);
	costs->functions = (struct luge_cost *)(memory + SETS * words);
	luge_meter.first[recording->slot] = costs;
}

void luge_meter_wipe(const struct luge_recording *recording)
{
	LUGE_EACH_MODULE_COSTS (costs, recording)
		luge_unmap_to_blank((void *)costs->ran.summary,
				    memory_size(costs->module->unit.count));
}

/* The calls of one function in a block, until another function needs the place. */
struct tally {
	uint32_t id;
	uint32_t calls;
	uint32_t ticks;
};

static void flush(struct tally *tally, enum luge_slot slot, uint32_t scale)
{
	if (tally->calls)
		luge_meter_count_calls(slot, tally->id, tally->calls * scale, tally->ticks * scale);
	tally->calls = tally->ticks = 0;
}

/* An exit is paired with the latest open entry. One whose entry was in an earlier block counts as a
 * long call. */
void luge_meter_count_block(const struct luge_recording *recording, const struct luge_block *block,
			    uint32_t used)
{
	const uint32_t *words = luge_block_words(block);
	const uint32_t id_mask = ~luge_exit_check_mask(block->chunk->id_bits);
	const uint32_t scale =
		luge_meter.is_calm && used >= SAMPLED_PART * LEAST_SAMPLE_WORDS ? SAMPLED_PART : 1;
	const uint32_t end = used / scale;
	struct tally tallies[TALLIES] = { 0 };
	uint32_t entered[SAMPLED_DEPTH] = { 0 };
	uint32_t depth = 0;
	uint32_t events = 0;
	uint32_t coarse_events = 0;

	for (uint32_t at = 0; at + 1 < end && words[at]; at += luge_record_words(words[at])) {
		const uint32_t kind = words[at] & 3;
		const uint32_t time = words[at + 1];

		if (kind == LUGE_KIND_OTHER)
			continue;
		events++;
		coarse_events += time == LUGE_TIME_COARSE;
		if (kind == LUGE_KIND_ENTRY) {
			entered[depth++ % SAMPLED_DEPTH] = time;
			continue;
		}

		const uint32_t id = (words[at] & id_mask) >> 2;
		struct tally *tally = &tallies[id % TALLIES];

		if (tally->id != id)
			flush(tally, recording->slot, scale);
		tally->id = id;
		tally->calls++;
		tally->ticks += luge_meter_length(depth ? time - entered[--depth % SAMPLED_DEPTH]
							: UINT32_MAX);
	}
	for (size_t i = 0; i < TALLIES; i++)
		flush(&tallies[i], recording->slot, scale);
	luge_meter_add(&luge_meter.events, (uint64_t)(events - coarse_events) * scale);
	luge_meter_add(&luge_meter.coarse_events, (uint64_t)coarse_events * scale);
}

void luge_meter_count_time(_Atomic uint64_t *total)
{
	const struct luge_thread *thread = luge_os_local()->thread;

	if (!thread)
		return;

	uint64_t *last = luge_thread_state(thread, luge_meter.last_cpu);
	const uint64_t now = luge_posix_clock_ns(CLOCK_THREAD_CPUTIME_ID);

	/* The clock starts again in a thread that takes over the record, and after a fork. */
	luge_meter_add(total, now >= *last ? now - *last : now);
	*last = now;
}

void luge_meter_clear_calls(const struct luge_module_costs *costs, uint32_t index)
{
	luge_function_set_remove(&costs->ran, index);
	atomic_store_explicit(&costs->functions[index].calls, 0, memory_order_relaxed);
	atomic_store_explicit(&costs->functions[index].ticks, 0, memory_order_relaxed);
}

void luge_meter_restart(const struct luge_recording *recording)
{
	LUGE_EACH_MODULE_COSTS (costs, recording)
		LUGE_EACH_FUNCTION (index, &costs->ran)
			luge_meter_clear_calls(costs, index);
	luge_meter.events = luge_meter.coarse_events = luge_meter.refill_ns = luge_meter.span_ns =
		0;
	luge_meter.is_calm = false;
}
