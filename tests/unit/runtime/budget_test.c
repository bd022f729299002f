/* The budget's sets of functions, its verdicts and its board. */
#include "runtime/features/budget/board.h"
#include "runtime/features/budget/function_set.h"
#include "runtime/features/budget/verdict.h"
#include "tests/unit/suite.h"

#include <stdlib.h>

enum { NOW = 1000, SECOND = 1000000000 };

static uint32_t next_random(uint64_t *state)
{
	*state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
	return (uint32_t)(*state >> 33);
}

static const uint32_t set_sizes[] = { 1, 63, 64, 65, 4095, 4096, 4097, 20000 };

START_TEST(a_set_lists_what_an_array_of_flags_does)
{
	const uint32_t count = set_sizes[_i];
	_Atomic uint64_t *memory = calloc(luge_function_set_words(count), sizeof *memory);
	bool *model = calloc(count, sizeof *model);
	const struct luge_function_set set = luge_function_set_in(memory, count);
	uint64_t state = count;

	for (int round = 0; round < 300; round++) {
		const uint32_t added = round % 50 ? next_random(&state) % count : count - 1;
		uint32_t listed = 0;

		luge_function_set_add(&set, added);
		model[added] = true;
		LUGE_EACH_FUNCTION (index, &set) {
			ck_assert(index < count && model[index] &&
				  luge_function_set_has(&set, index));
			model[index] = next_random(&state) % 8;
			if (!model[index])
				luge_function_set_remove(&set, index);
			listed += model[index];
		}
		for (uint32_t i = 0; i < count; i++)
			listed -= model[i];
		ck_assert_uint_eq(listed, 0);
	}
	free((void *)memory);
	free(model);
}
END_TEST

START_TEST(verdicts_double_up_to_a_limit_and_survive_the_wrap_of_time)
{
	const uint32_t now = _i ? LUGE_VERDICT_TIME_MASK - 3 : NOW;
	uint32_t verdict = 0;

	ck_assert_uint_eq(luge_verdict_left((now + 5) & LUGE_VERDICT_TIME_MASK, now), 0);
	for (uint32_t i = 0; i < 20; i++) {
		const uint32_t length = 15U << (i < 9 ? i : 9);

		verdict = luge_verdict_after(luge_verdict_strikes(verdict), now);
		ck_assert_uint_lt(verdict, 1 << LUGE_VERDICT_BITS);
		ck_assert_uint_eq(luge_verdict_left(verdict, now), length);
		ck_assert_uint_eq(luge_verdict_left(verdict, now + length - 1), 1);
		ck_assert_uint_eq(luge_verdict_left(verdict, now + length), 0);
		ck_assert_uint_eq(luge_verdict_left(verdict, now + length + 1), 0);
	}
}
END_TEST

static const struct luge_module program = { .identity = 11, .unit.count = 1000000 };
static const struct luge_module library = { .identity = 12, .unit.count = 1000000 };

static struct luge_board *blank_board(void)
{
	static struct luge_recording recording = { .slot = LUGE_SLOT_LIVE };

	ck_assert(luge_board_open(&recording));
	return luge_board_of(&recording);
}

START_TEST(a_verdict_is_found_for_its_own_module_only)
{
	struct luge_board *board = blank_board();
	const uint32_t verdict = luge_verdict_after(0, NOW);
	const uint32_t last = program.unit.count - 1;
	unsigned found = 0;

	luge_board_set_note(board, &program, last, 500, NOW);
	ck_assert_uint_eq(luge_board_version(board), 0);
	luge_board_set_note(board, &program, last, verdict, NOW);
	ck_assert_uint_ne(luge_board_version(board), 0);
	ck_assert_uint_eq(luge_board_note(board, &program, last), verdict);
	ck_assert_uint_eq(luge_board_note(board, &library, last), 0);
	for (uint32_t place = 0; place < LUGE_BOARD_NOTES; place++) {
		uint32_t index;

		ck_assert_uint_eq(luge_board_note_at(board, place, &library, &index), 0);

		const uint32_t note = luge_board_note_at(board, place, &program, &index);

		ck_assert(!note || (note == verdict && index == last));
		found += note != 0;
	}
	ck_assert_uint_eq(found, 1);
}
END_TEST

START_TEST(a_flood_of_counts_displaces_neither_verdicts_nor_higher_counts)
{
	struct luge_board *board = blank_board();
	const uint32_t verdict = luge_verdict_after(0, NOW);

	for (uint32_t i = 0; i < 200; i++)
		luge_board_set_note(board, &program, i, i % 2 ? verdict : 3000, NOW);
	for (uint32_t i = 0; i < 50000; i++)
		luge_board_set_note(board, &library, i, 1 + i % 100, NOW);
	for (uint32_t i = 0; i < 200; i++)
		ck_assert_uint_eq(luge_board_note(board, &program, i), i % 2 ? verdict : 3000);
}
END_TEST

START_TEST(counts_halve_with_each_second_of_work_and_verdicts_stay)
{
	struct luge_board *board = blank_board();
	const uint32_t verdict = luge_verdict_after(0, NOW);

	luge_board_set_note(board, &program, 1, 3000, NOW);
	luge_board_set_note(board, &program, 2, verdict, NOW);
	luge_board_account(board, SECOND - 1, 0, 0);
	ck_assert_uint_eq(luge_board_note(board, &program, 1), 3000);
	luge_board_account(board, 1, 0, 0);
	ck_assert_uint_eq(luge_board_note(board, &program, 1), 1500);
	ck_assert_uint_eq(luge_board_note(board, &program, 2), verdict);
}
END_TEST

START_TEST(debt_adds_up_between_nothing_and_its_limit)
{
	struct luge_board *board = blank_board();

	ck_assert_double_eq(luge_board_account(board, 1, -50, 100), 0);
	ck_assert_double_eq(luge_board_account(board, 1, 70, 100), 70);
	ck_assert_double_eq(luge_board_account(board, 1, 70, 100), 100);
	ck_assert_double_eq(luge_board_account(board, 1, -30, 100), 70);
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("budget");

	tcase_add_loop_test(tests, a_set_lists_what_an_array_of_flags_does, 0,
			    sizeof set_sizes / sizeof *set_sizes);
	tcase_add_loop_test(tests, verdicts_double_up_to_a_limit_and_survive_the_wrap_of_time, 0,
			    2);
	tcase_add_test(tests, a_verdict_is_found_for_its_own_module_only);
	tcase_add_test(tests, a_flood_of_counts_displaces_neither_verdicts_nor_higher_counts);
	tcase_add_test(tests, counts_halve_with_each_second_of_work_and_verdicts_stay);
	tcase_add_test(tests, debt_adds_up_between_nothing_and_its_limit);
	return run_suite("budget", tests);
}
