/* A custom event amid live doubles and stack slots, and a logged argument, under handlers that
 * overwrite all they may. */
#define WITH_HANDLER
#include "clobber.h"

static volatile long events, argument;
static volatile double one = 1;

UNTRACED static void on_event(void *data, size_t size)
{
	events += size == 5 && !memcmp(data, "hello", 5);
	machine_clobber();
}

UNTRACED static void on_argument(int32_t id, int kind, uint64_t value)
{
	CHECK(id > 0 && kind == ENTRY_WITH_ARGUMENT);
	argument = (long)value;
	machine_clobber();
}

TRACED __attribute__((xray_always_instrument)) double emit(double x)
{
	volatile long slots[8];

	for (int i = 0; i < 8; i++)
		slots[i] = i;
	__xray_customevent("hello", 5);
	for (int i = 0; i < 8; i++)
		x += (double)slots[i];
	return x;
}

__attribute__((xray_always_instrument, xray_log_args(1))) LEAF(with_argument)

	SCENARIO(handlers)
{
	CHECK(emit(one) == 29);
	__xray_set_customevent_handler(on_event);
	__xray_set_handler_arg1(on_argument);
	__xray_set_handler(clobbering_handler);
	CHECK(__xray_patch() == PATCH_OK);
	CHECK(emit(one) == 29);
	CHECK(with_argument((long)one + 41) == 43);
	CHECK(events == 1 && argument == 42);
	CHECK(seen[ENTRY] == 1 && seen[EXIT] == 2);
}
