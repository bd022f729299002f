/* Uses <luge_xray.h> while something else may be recording. Prints what its handlers heard. */
#include "events.h"

#include <luge_xray.h>
#include <stdio.h>

#define UNTRACED __attribute__((xray_never_instrument))
#define TRACED __attribute__((noinline))

static int calls, custom_events, typed_events;

UNTRACED static void count_call(int32_t packed_id, XRayEntryType type)
{
	calls += packed_id > 0 && type == EXIT;
}

UNTRACED static void count_custom(void *bytes, size_t size)
{
	custom_events += bytes && size;
}

UNTRACED static void count_typed(size_t type, const void *bytes, size_t size)
{
	typed_events += type && bytes && size;
}

TRACED __attribute__((xray_always_instrument, xray_log_args(1))) void work(uint64_t value)
{
	(void)value;
	CUSTOM_EVENT_OF("hello", 5);
	TYPED_EVENT_OF(4660, "world", 5);
}

TRACED void bystander(void)
{
	CUSTOM_EVENT_OF("other", 5);
}

UNTRACED static void step(void)
{
	work(0xfedcba9876543210);
	bystander();
	printf("%d %d %d\n", calls, custom_events, typed_events);
}

UNTRACED int main(void)
{
	__xray_set_handler(count_call);
	__xray_set_customevent_handler(count_custom);
	__xray_set_typedevent_handler(count_typed);
	step();
	__xray_patch_function(1);
	step();
	__xray_patch();
	step();
	__xray_unpatch();
	step();
	return 0;
}
