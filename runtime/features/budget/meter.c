#include "runtime/features/budget/meter.h"

#include "common/clock.h"
#include "runtime/base/clock.h"

enum { SAMPLED_DEPTH = 256 };

struct luge_meter luge_meter;

void luge_meter_init(void)
{
	luge_meter.costs = luge_module_key_create(sizeof(struct luge_module_costs));
	luge_meter.refill_start = luge_thread_key_create(sizeof(uint64_t));
}

/* An exit is paired with the latest open entry. One whose entry was in an earlier block counts as a
 * long call. */
static void count_calls(const struct luge_block *block)
{
	const uint32_t *words = luge_block_words(block);
	const uint32_t id_mask = ~luge_exit_check_mask(block->chunk->id_bits);
	uint32_t entered[SAMPLED_DEPTH] = { 0 };
	uint32_t depth = 0;
	uint32_t events = 0;

	for (uint32_t at = 0; at + 1 < block->used; at += luge_record_words(words[at])) {
		const uint32_t kind = words[at] & 3;

		events += kind != LUGE_KIND_OTHER;
		if (kind == LUGE_KIND_ENTRY)
			entered[depth++ % SAMPLED_DEPTH] = words[at + 1];
		else if (kind != LUGE_KIND_OTHER)
			luge_meter_count_call((words[at] & id_mask) >> 2,
					      depth ? words[at + 1] -
							      entered[--depth % SAMPLED_DEPTH]
						    : UINT32_MAX);
	}
	luge_meter.events += events;
}

static uint64_t *refill_start(void)
{
	return luge_thread_state(luge_os_local()->thread, luge_meter.refill_start);
}

void luge_meter_block_ending(struct luge_recording *recording, const struct luge_block *block)
{
	if (!recording->options.budget || !luge_os_may(LUGE_CALLS_THREADS))
		return;
	*refill_start() = luge_posix_clock_ns(CLOCK_THREAD_CPUTIME_ID);
	count_calls(block);
}

/* Only what throttling would save counts: not time off the CPU, nor mapping a block once. */
void luge_meter_block_replaced(struct luge_recording *recording, bool is_new)
{
	if (!recording->options.budget || !luge_os_may(LUGE_CALLS_THREADS) || is_new)
		return;

	const uint64_t spent_ns = luge_posix_clock_ns(CLOCK_THREAD_CPUTIME_ID) - *refill_start();

	luge_meter.refill_ticks += (uint64_t)((double)spent_ns * luge_clock_ticks_per_ns());
}
