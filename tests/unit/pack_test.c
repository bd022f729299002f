/* common/pack/, on random blocks. The model of a packed block is the block itself. */
#include "common/pack/pack.h"
#include "common/pack/unpack.h"
#include "tests/unit/pick.h"
#include "tests/unit/suite.h"

#include <string.h>

enum { SEEDS = 100, ID_BITS = 20, MOST_DEPTH = 200, LONGEST_OTHER = 12 };

static struct luge_packer packer;
static struct luge_unpacker unpacker;
static uint32_t unpacked[LUGE_PACKED_MOST_WORDS];

static struct {
	uint32_t words[LUGE_PACKED_MOST_WORDS + LONGEST_OTHER];
	uint32_t count;
	uint32_t events;
	uint32_t time;
	uint32_t coarse_in_8;
	uint32_t depth;
	uint32_t ids[MOST_DEPTH + 1];
	uint32_t positions[MOST_DEPTH + 1];
} block;

static void put(uint32_t word)
{
	block.words[block.count++] = word;
}

/* Its steps lie on both sides of each limit of their code, and some go back. */
static void put_time(void)
{
	static const uint32_t steps[] = { 0, 254, 255, 256, 65534, 65535, 65536, 1U << 31, -3U };

	if (pick(8) < block.coarse_in_8)
		put(LUGE_TIME_COARSE);
	else
		put(block.time += pick(40) ? pick(200) : steps[pick(sizeof steps / sizeof *steps)]);
}

static void put_entry(uint32_t id, uint32_t drop)
{
	block.depth++;
	block.ids[block.depth] = id;
	block.positions[block.depth] = block.positions[block.depth - 1] - drop;
	put(id << 2 | LUGE_KIND_ENTRY);
	put_time();
	put(block.positions[block.depth]);
	block.events++;
}

static void put_exit(enum luge_kind kind)
{
	put(luge_exit_check(block.positions[block.depth], ID_BITS) | block.ids[block.depth] << 2 |
	    kind);
	put_time();
	block.depth--;
	block.events++;
}

static void put_other(void)
{
	const uint32_t words = 1 + pick(LONGEST_OTHER);

	put(luge_other_head(1 + pick(20), words));
	for (uint32_t i = 1; i < words; i++)
		put(pick(3) ? pick(UINT32_MAX) : pick(2));
}

static void put_oddity(void)
{
	static const uint32_t drops[] = { 0, 4, 8, 2040, 2048, 2056, 16376, 16384, 1U << 30, -64U };
	const uint32_t kind = pick(5);
	const uint32_t drop = drops[pick(sizeof drops / sizeof *drops)];

	if (kind == 0)
		put_other();
	else if (kind == 1)
		put(0);
	else if (kind == 2)
		block.depth -= pick(block.depth + 1);
	else if (block.depth < MOST_DEPTH)
		put_entry(kind == 3 ? pick(1 << ID_BITS) : 1, drop);
}

/* It begins inside calls. One record in `odd_in` is not a plain entry or exit; none if that is 0.
 */
static void make_block(int seed, uint32_t words, uint32_t odd_in)
{
	pick_from_seed(seed);
	memset(&block, 0, sizeof block);
	block.coarse_in_8 = (uint32_t[]){ 0, 8, 4 }[seed % 3];
	block.positions[0] = seed % 5 ? 8 * pick(1 << 29) : 64;
	while (pick(4))
		put_entry(1, 32);
	block.count = block.events = 0;
	while (block.count + LONGEST_OTHER <= words) {
		const uint32_t id = 1 + pick(6);

		if (odd_in && !pick(odd_in))
			put_oddity();
		else if (!block.depth || pick(MOST_DEPTH / 8) > block.depth)
			put_entry(id, 16 * id);
		else
			put_exit(pick(8) ? LUGE_KIND_EXIT : LUGE_KIND_TAIL);
	}
}

static bool pack(void)
{
	if (!luge_pack(&packer, &(struct luge_events_chunk){ .id_bits = ID_BITS }, block.words,
		       block.count))
		return false;
	unpacker.head = packer.head;
	memcpy(unpacker.body, packer.body, packer.head.block.chunk.size - sizeof packer.head);
	return true;
}

static void assert_round_trip(void)
{
	ck_assert(pack());
	ck_assert_uint_lt(packer.head.block.chunk.size,
			  sizeof packer.head.block + block.count * sizeof *unpacked);
	ck_assert(luge_packed_outline_is_sound(&unpacker.head) && luge_unpack(&unpacker, unpacked));
	ck_assert_uint_eq(unpacker.head.words, block.count);
	ck_assert(!memcmp(unpacked, block.words, block.count * sizeof *unpacked));
}

START_TEST(any_block_comes_back_word_for_word)
{
	make_block(_i, _i % 4 ? 2000 + 300 * (uint32_t)_i : LUGE_PACKED_MOST_WORDS, 10U << _i % 7);
	assert_round_trip();
	ck_assert_uint_eq(packer.head.events, block.events);
	for (int i = 0; i < LONGEST_OTHER; i++) {
		block.count--;
		assert_round_trip();
	}
}
END_TEST

/* Returns how many entries it leaves open, and counts the exits that have no entry. */
static uint32_t keep_stack(const uint32_t *words, uint32_t count, uint64_t *open, uint32_t *strays)
{
	uint32_t depth = 0;

	for (const uint32_t *at = words; at < words + count; at += luge_record_words(*at)) {
		if ((*at & 3) == LUGE_KIND_ENTRY)
			open[depth++] = (uint64_t)at[0] << 32 | at[2];
		else if (*at & 3 && depth)
			depth--;
		else if (*at & 3)
			++*strays;
	}
	return depth;
}

START_TEST(outline_is_short_and_leaves_the_stack_as_the_block_does)
{
	uint64_t open[2][MOST_DEPTH];
	uint32_t strays[2] = { 0 };

	make_block(_i, LUGE_PACKED_MOST_WORDS, 0);
	ck_assert(pack());

	const uint32_t depth = keep_stack(block.words, block.count, open[0], &strays[0]);

	ck_assert_uint_lt(packer.head.outline_words, block.count / 50);
	ck_assert_uint_eq(keep_stack(packer.body, packer.head.outline_words, open[1], &strays[1]),
			  depth);
	ck_assert_uint_eq(strays[0], strays[1]);
	ck_assert(!memcmp(open[0], open[1], depth * sizeof **open));
}
END_TEST

START_TEST(damage_to_any_byte_is_detected)
{
	make_block(_i, 600, 50);
	ck_assert(pack());
	for (uint32_t at = 0; at < packer.head.block.chunk.size; at++) {
		uint8_t *byte = (uint8_t *)&unpacker + offsetof(struct luge_unpacker, head) + at;
		const uint8_t flip = (uint8_t)(1 + pick(255));

		*byte ^= flip;
		if (luge_packed_outline_is_sound(&unpacker.head) &&
		    luge_unpack(&unpacker, unpacked))
			ck_abort_msg("byte %u passed", at);
		*byte ^= flip;
	}
}
END_TEST

START_TEST(loop_takes_a_byte_an_event_and_next_to_nothing_if_coarse)
{
	make_block(0, 0, 0);
	while (block.count + LONGEST_OTHER <= LUGE_PACKED_MOST_WORDS) {
		put_entry(1 + block.events / 2 % 5, 32);
		block.words[block.count - 2] = _i ? LUGE_TIME_COARSE : 50 * block.events;
		put_exit(LUGE_KIND_EXIT);
		block.words[block.count - 1] = _i ? LUGE_TIME_COARSE : 50 * block.events;
	}
	assert_round_trip();
	ck_assert_uint_lt(packer.head.block.chunk.size, (_i ? 0 : block.events) + 300);
}
END_TEST

START_TEST(deepest_recursion_comes_back)
{
	make_block(0, 0, 0);
	for (; block.count + LUGE_ENTRY_WORDS <= LUGE_PACKED_MOST_WORDS; block.depth = 0) {
		put_entry(1, 32);
		block.positions[0] = block.positions[1];
	}
	assert_round_trip();
}
END_TEST

START_TEST(block_that_would_not_shrink_or_is_too_large_is_left_alone)
{
	make_block(_i, 0, 0);
	ck_assert(!pack());
	while (block.count < 1000)
		put(pick(UINT32_MAX) << 2);
	ck_assert(!pack());
	make_block(_i, LUGE_PACKED_MOST_WORDS, 0);
	block.count = LUGE_PACKED_MOST_WORDS + 1;
	ck_assert(!pack());
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("pack");

	tcase_add_loop_test(tests, any_block_comes_back_word_for_word, 0, SEEDS);
	tcase_add_loop_test(tests, outline_is_short_and_leaves_the_stack_as_the_block_does, 0,
			    SEEDS / 4);
	tcase_add_loop_test(tests, damage_to_any_byte_is_detected, 0, SEEDS / 10);
	tcase_add_loop_test(tests, loop_takes_a_byte_an_event_and_next_to_nothing_if_coarse, 0, 2);
	tcase_add_test(tests, deepest_recursion_comes_back);
	tcase_add_test(tests, block_that_would_not_shrink_or_is_too_large_is_left_alone);
	return run_suite("pack", tests);
}
