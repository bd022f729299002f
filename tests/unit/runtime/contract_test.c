/* What LUGE_ASSERT tests is true just when it should be, and a broken contract aborts. */
#include "tests/unit/runtime/fixture.h"

#include "runtime/base/lock.h"
#include "runtime/base/side_stack.h"
#include "runtime/base/spin_lock.h"

#include <sys/resource.h>

static void set_up(void)
{
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	prepare_runtime();
}

static void *ask_if_held(void *unused)
{
	return luge_lock_is_held() ? "held" : unused;
}

START_TEST(lock_is_held_by_its_holder_alone_until_the_outermost_unlock)
{
	struct luge_lock_hold outer, inner;
	pthread_t other;
	void *answer = NULL;

	ck_assert(!luge_lock_is_held() && !luge_is_guarded());
	luge_lock(&outer);
	luge_lock(&inner);
	luge_unlock(&inner);
	ck_assert(luge_lock_is_held() && luge_is_guarded());
	ck_assert_int_eq(pthread_create(&other, NULL, ask_if_held, NULL), 0);
	pthread_join(other, &answer);
	ck_assert_ptr_null(answer);
	luge_unlock(&outer);
	ck_assert(!luge_lock_is_held() && !luge_is_guarded());
}
END_TEST

START_TEST(guard_that_lets_signals_in_is_no_guard)
{
	struct luge_guard guard;

	luge_guard_enter_blocked(&guard);
	ck_assert(!luge_is_guarded());
}
END_TEST

static void note_where(void *is_there, struct luge_guard *guard)
{
	(void)guard;
	*(bool *)is_there = luge_is_on_side_stack() && luge_is_guarded();
}

START_TEST(work_on_the_side_stack_is_guarded)
{
	bool is_there = false;

	luge_on_side_stack(note_where, &is_there);
	ck_assert(is_there && !luge_is_on_side_stack() && !luge_is_guarded());
}
END_TEST

static void take_lock(void *hold, struct luge_guard *guard)
{
	(void)guard;
	luge_lock(hold);
}

START_TEST(taking_the_lock_on_the_side_stack_aborts)
{
	struct luge_lock_hold hold;

	luge_on_side_stack(take_lock, &hold);
}
END_TEST

START_TEST(unlocking_without_the_lock_aborts)
{
	luge_unlock(&(struct luge_lock_hold){ .is_nested = true });
}
END_TEST

START_TEST(spinning_unguarded_aborts)
{
	static _Atomic bool lock;

	luge_spin_lock(&lock);
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("contract");

	tcase_add_checked_fixture(tests, set_up, NULL);
	tcase_add_test(tests, lock_is_held_by_its_holder_alone_until_the_outermost_unlock);
	tcase_add_test(tests, guard_that_lets_signals_in_is_no_guard);
	tcase_add_test(tests, work_on_the_side_stack_is_guarded);
	tcase_add_test_raise_signal(tests, taking_the_lock_on_the_side_stack_aborts, SIGABRT);
	tcase_add_test_raise_signal(tests, unlocking_without_the_lock_aborts, SIGABRT);
	tcase_add_test_raise_signal(tests, spinning_unguarded_aborts, SIGABRT);
	return run_suite("contract", tests);
}
