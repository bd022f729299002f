/* Patching under load through LLVM's API. */
#include "handlers.h"
#include "patching.h"

static _Thread_local long events;
static _Thread_local int32_t last_id;

UNTRACED static void count_event(int32_t id, int kind)
{
	CHECK(id >= 1 && id <= 3 && kind <= TAIL);
	events++;
	last_id = id;
}

UNTRACED static long events_of(long (*function)(long))
{
	events = 0;
	call(function, 100);
	return events;
}

SCENARIO(toggle_under_load)
{
	__xray_set_handler(count_event);
	start_load();
	for (int i = 0; i < atoi(arguments[0]); i++)
		CHECK(__xray_patch() == PATCH_OK && __xray_unpatch() == PATCH_OK);
	stop_load();
	check_no_code_is_writable();
}

UNTRACED static bool usable(int status)
{
	return status == PATCH_OK || status == PATCH_BUSY;
}

UNTRACED static void *toggle(void *index)
{
	const bool single = (intptr_t)index % 2;

	for (int i = 0; i < atoi(arguments[0]) && !stop; i++) {
		CHECK(usable(single ? __xray_patch_function(1) : __xray_patch()));
		call(tail, 10);
		CHECK(usable(single ? __xray_unpatch_function(1) : __xray_unpatch()));
	}
	return NULL;
}

UNTRACED static void patch_and_count(void)
{
	CHECK(__xray_patch() == PATCH_OK && events_of(tail) == 400);
	check_no_code_is_writable();
}

SCENARIO(threads_toggle)
{
	__xray_set_handler(count_event);
	in_threads(toggle, 4);
	patch_and_count();
}

SCENARIO(fork_meanwhile)
{
	__xray_set_handler(count_event);
	fork_while(toggle, patch_and_count);
}

SCENARIO(one_function)
{
	const int32_t last = (int32_t)__xray_max_function_id();
	int32_t id = 1;

	while (id <= last && __xray_function_address(id) != (uintptr_t)counted)
		id++;
	__xray_set_handler(count_event);
	CHECK(__xray_patch_function(id) == PATCH_OK);
	CHECK(events_of(counted) == 200 && last_id == id && events_of(tail) == 0);
	CHECK(__xray_unpatch_function(id) == PATCH_OK && events_of(counted) == 0);
	CHECK(__xray_patch() == PATCH_OK && events_of(counted) == 200 && events_of(tail) == 400);
	CHECK(__xray_patch_function(0) != PATCH_OK && __xray_patch_function(-1) != PATCH_OK);
	CHECK(__xray_patch_function(last + 1) != PATCH_OK && !__xray_function_address(last + 1));
	CHECK(__xray_unpatch() == PATCH_OK && events_of(counted) == 0 && events_of(tail) == 0);
}

SCENARIO(forbidden)
{
	forbid_writing_code();
	__xray_set_handler(count_event);
	CHECK(__xray_patch() == PATCH_FAILED && events_of(counted) == 0);
}
