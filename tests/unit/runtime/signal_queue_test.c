/* base/signal_queue.h. */
#include "tests/unit/runtime/fixture.h"

#include "runtime/base/position.h"
#include "runtime/base/signal_queue.h"

enum { CAPACITY = 20, MARKED_AT = 1 << 30 };

static uint64_t words[CAPACITY];
static struct luge_signal_queue queue = { .capacity = CAPACITY, .segments = { words } };

static void set_up(void)
{
	prepare_runtime();
	enter_guard();
}

static bool push(const char *text)
{
	const uint64_t size = strlen(text);

	return luge_signal_queue_push(&queue, &size, sizeof size, text, size);
}

static void join(void *joined, const void *item)
{
	const uint64_t *size = item;

	sprintf(strchr(joined, '\0'), "%.*s;", (int)*size, (const char *)(size + 1));
}

static const char *drained(void)
{
	static char joined[sizeof words];

	*joined = '\0';
	luge_signal_queue_drain(&queue, join, joined);
	ck_assert(!luge_signal_queue_has_items(&queue));
	ck_assert_mem_eq(words, (uint64_t[CAPACITY]){ 0 }, sizeof words);
	return joined;
}

START_TEST(items_come_out_whole_in_order_and_once)
{
	ck_assert(push("first") && push("") && push("more than one word"));
	ck_assert_str_eq(drained(), "first;;more than one word;");
	ck_assert_str_eq(drained(), "");
}
END_TEST

START_TEST(queue_fills_to_its_last_word_and_a_refusal_takes_no_room)
{
	char text[(CAPACITY - 2) * sizeof *words + 2] = { 0 };

	memset(text, 'x', sizeof text - 1);
	ck_assert(!push(text));
	ck_assert(push(text + 1));
	ck_assert(!push(""));
	ck_assert_uint_eq(strlen(drained()), strlen(text));
}
END_TEST

/* As a handler leaves them when a longjmp ends it in the middle of a push. */
START_TEST(items_that_were_never_completed_are_passed_over)
{
	ck_assert(push("a"));
	queue.used += 3;
	ck_assert(push("b") && push("unfinished"));
	words[9] &= ~LUGE_QUEUED_WHOLE;
	ck_assert(push("c"));
	ck_assert_str_eq(drained(), "a;b;c;");
}
END_TEST

static void expect_next(void *next, const void *item)
{
	const uint64_t *numbers = item;

	if (numbers[0] != *(uint64_t *)next || numbers[1] != ~numbers[0])
		ck_abort_msg("an item is damaged or out of order");
	++*(uint64_t *)next;
}

/* An item is three words, and no segment's length is a multiple of that. */
START_TEST(queue_maps_only_the_segments_that_its_items_reach)
{
	static struct luge_signal_queue large = { .capacity = 1 << 20 };
	const uint64_t items = 2 * (uint64_t)LUGE_QUEUE_FIRST_SEGMENT;

	for (int round = 0; round < 2; round++) {
		uint64_t next = 0;

		for (uint64_t i = 0; i < items; i++)
			ck_assert(luge_signal_queue_push(&large, (uint64_t[]){ i, ~i },
							 2 * sizeof i, NULL, 0));
		luge_signal_queue_drain(&large, expect_next, &next);
		ck_assert_uint_eq(next, items);
	}
	ck_assert(large.segments[2] && !large.segments[3]);
}
END_TEST

static bool interrupts(int32_t height)
{
	return luge_signal_queue_interrupts(&queue, MARKED_AT + (uint32_t)height);
}

static bool may_interrupt(int32_t height)
{
	return luge_signal_queue_may_interrupt(&queue, MARKED_AT + (uint32_t)height);
}

START_TEST(event_below_the_mark_has_interrupted_and_one_just_above_has_not)
{
	ck_assert(!interrupts(-16) && !may_interrupt(-16));
	luge_signal_queue_mark(&queue, luge_busy_mark(MARKED_AT), memory_order_relaxed);
	ck_assert(interrupts(-16) && may_interrupt(-16));
	ck_assert(!interrupts(0) && !may_interrupt(0));
	ck_assert(!interrupts(LUGE_SMALL_FRAME - 8) && !may_interrupt(LUGE_SMALL_FRAME - 8));
	ck_assert(interrupts(LUGE_LARGEST_STACK) && may_interrupt(LUGE_LARGEST_STACK));
}
END_TEST

START_TEST(event_far_above_the_mark_is_in_doubt_until_the_queue_is_full)
{
	luge_signal_queue_mark(&queue, luge_busy_mark(MARKED_AT), memory_order_relaxed);
	ck_assert(!interrupts(LUGE_SMALL_FRAME) && may_interrupt(LUGE_SMALL_FRAME));
	while (push("x"))
		continue;
	ck_assert(!may_interrupt(LUGE_SMALL_FRAME) && may_interrupt(-16));
}
END_TEST

START_TEST(event_on_a_signal_stack_above_the_mark_has_interrupted)
{
	static _Alignas(16) char memory[1 << 16];
	const stack_t stack = { .ss_sp = memory, .ss_size = sizeof memory };
	const uint32_t start = (uint32_t)(uintptr_t)memory;

	luge_signal_queue_mark(&queue, luge_busy_mark(start - 256), memory_order_relaxed);
	ck_assert_int_eq(sigaltstack(&stack, NULL), 0);
	ck_assert(luge_signal_queue_interrupts(&queue, start + 256));
	ck_assert(!luge_signal_queue_interrupts(&queue, start + sizeof memory));
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("signal_queue");

	tcase_add_checked_fixture(tests, set_up, NULL);
	tcase_add_test(tests, items_come_out_whole_in_order_and_once);
	tcase_add_test(tests, queue_fills_to_its_last_word_and_a_refusal_takes_no_room);
	tcase_add_test(tests, items_that_were_never_completed_are_passed_over);
	tcase_add_test(tests, event_below_the_mark_has_interrupted_and_one_just_above_has_not);
	tcase_add_test(tests, event_far_above_the_mark_is_in_doubt_until_the_queue_is_full);
	tcase_add_test(tests, event_on_a_signal_stack_above_the_mark_has_interrupted);
	tcase_add_test(tests, queue_maps_only_the_segments_that_its_items_reach);
	return run_suite("signal_queue", tests);
}
