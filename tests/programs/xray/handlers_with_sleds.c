/* Handlers that have sleds, or call what has, and that may never return. */
#include "safety/scenario.h"

#include <luge_xray.h>
#include <setjmp.h>

#define HANDLER(name)                                        \
	static void name(__attribute__((unused)) int32_t id, \
			 __attribute__((unused)) XRayEntryType type)

/* In exceptions.cpp. */
long throw_exception(long unused);
bool is_caught(long (*function)(long));

static volatile long heard;
static volatile bool must_leave;
static sigjmp_buf way_out;

LEAF(work)
LEAF(helper)

__attribute__((xray_always_instrument, xray_log_args(1))) LEAF(with_argument)

	HANDLER(count)
{
	heard++;
}

UNTRACED HANDLER(count_and_call)
{
	heard = helper(heard);
}

TRACED HANDLER(use_much_stack)
{
	volatile long room[100000];

	room[heard] = heard;
	heard = helper(room[heard]);
}

HANDLER(jump)
{
	heard = helper(heard);
	if (must_leave)
		siglongjmp(way_out, 1);
}

HANDLER(throw_out)
{
	heard = helper(heard);
	if (must_leave)
		throw_exception(0);
}

HELPER void install(void (*handler)(int32_t, XRayEntryType))
{
	CHECK(__xray_set_handler(handler) && __xray_patch() == SUCCESS);
}

HELPER void check_hears_only_work(void)
{
	must_leave = false;
	heard = 0;
	call(work, 10);
	CHECK(heard == 20);
}

/* Its events lie below those of the handler that was left, and it overwrites none of its frames. */
TRACED HELPER void check_from_deeper(void)
{
	char room[32 << 10];

	__asm__ volatile("" : : "r"(room) : "memory");
	check_hears_only_work();
	KEEP();
}

SCENARIO(own_sleds)
{
	install(count);
	check_hears_only_work();
}

SCENARIO(callee_sleds)
{
	install(count_and_call);
	check_hears_only_work();
	EXPECT(helper, 20);
}

SCENARIO(large_frame)
{
	install(use_much_stack);
	check_hears_only_work();
}

static void on_argument(int32_t id, XRayEntryType type, uint64_t argument)
{
	(void)id;
	(void)type;
	(void)argument;
	heard = with_argument(heard);
}

SCENARIO(argument)
{
	CHECK(__xray_set_handler_arg1(on_argument));
	CHECK(__xray_patch() == SUCCESS);
	call(with_argument, 10);
	CHECK(heard == 10);
}

__attribute__((xray_always_instrument)) TRACED void emit(const char *bytes, size_t size)
{
	__xray_customevent(bytes, size);
	__xray_typedevent(size, bytes, size);
}

static void on_custom_event(void *bytes, size_t size)
{
	heard++;
	emit(bytes, size);
}

static void on_typed_event(size_t type, const void *bytes, size_t size)
{
	(void)type;
	heard += 100;
	emit(bytes, size);
}

SCENARIO(events)
{
	CHECK(__xray_set_customevent_handler(on_custom_event));
	CHECK(__xray_set_typedevent_handler(on_typed_event));
	CHECK(__xray_patch() == SUCCESS);
	emit(program, 1);
	CHECK(heard == 101);
}

HELPER void leave_by_jump(long (*cause)(long))
{
	install(jump);
	must_leave = true;
	if (!sigsetjmp(way_out, 1))
		cause(0);
	CHECK(heard == 1);
}

SCENARIO(longjmp)
{
	leave_by_jump(work);
	check_hears_only_work();
}

SCENARIO(longjmp_then_deeper)
{
	leave_by_jump(work);
	check_from_deeper();
}

SCENARIO(exception_then_deeper)
{
	install(throw_out);
	must_leave = true;
	CHECK(is_caught(work) && heard == 1);
	check_from_deeper();
}

HANDLER(stay_inside)
{
	if (!sigsetjmp(way_out, 0))
		siglongjmp(way_out, 1);
	CHECK(is_caught(throw_exception));
	heard = helper(heard);
}

SCENARIO(unwinding_within)
{
	install(stay_inside);
	check_hears_only_work();
}

UNTRACED static void on_signal(int number)
{
	(void)number;
	call(work, 1);
}

/* The stack lies in the caller's frame, and so close above the events that follow. */
HELPER void take_signals_on(char *stack, size_t size)
{
	const stack_t signal_stack = { .ss_sp = stack, .ss_flags = 0, .ss_size = size };
	struct sigaction action = { 0 };

	action.sa_handler = on_signal;
	action.sa_flags = SA_ONSTACK;
	CHECK(!sigaltstack(&signal_stack, NULL) && !sigaction(SIGUSR1, &action, NULL));
}

HANDLER(be_interrupted)
{
	CHECK(!raise(SIGUSR1));
	heard = helper(heard);
}

SCENARIO(signal_within)
{
	char stack[128 << 10];

	take_signals_on(stack, sizeof stack);
	install(be_interrupted);
	check_hears_only_work();
}

UNTRACED static long raise_signal(long unused)
{
	(void)unused;
	return raise(SIGUSR1);
}

SCENARIO(longjmp_from_signal_stack)
{
	char stack[128 << 10];

	take_signals_on(stack, sizeof stack);
	leave_by_jump(raise_signal);
	check_hears_only_work();
}
