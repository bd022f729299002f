/* Runs a script so that Duktape makes the same calls each time: it seeds its hashes and its sort
 * from addresses and the time of day. With -DWITH_HANDLER, counts entries by function address. */
#include "duktape.h"
#include "handlers.h"
#include "scenario.h"

#include <sys/mman.h>
#include <sys/time.h>

enum { ARENA_SIZE = 256 << 20, HEADER = 16 };

static char *next_block;

UNTRACED int __wrap_gettimeofday(struct timeval *time, void *zone)
{
	(void)zone;
	*time = (struct timeval){ .tv_sec = 1000000000 };
	return 0;
}

UNTRACED static void *reallocate(void *unused, void *old, size_t size)
{
	char *block = next_block + HEADER;
	size_t had = 0;

	(void)unused;
	memcpy(next_block, &size, sizeof size);
	next_block = block + ((size + HEADER - 1) & -(size_t)HEADER);
	if (old) {
		memcpy(&had, (char *)old - HEADER, sizeof had);
		memcpy(block, old, had < size ? had : size);
	}
	return block;
}

UNTRACED static void *allocate(void *unused, size_t size)
{
	return reallocate(unused, NULL, size);
}

UNTRACED static void release(void *unused, void *block)
{
	(void)unused, (void)block;
}

SCENARIO(script)
{
	next_block = mmap((void *)0x2000000000, ARENA_SIZE, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
	CHECK(next_block != MAP_FAILED);

	duk_context *context = duk_create_heap(allocate, reallocate, release, NULL, NULL);

	CHECK(!duk_peval_string(context, arguments[0]));
	dprintf(1, "result %s\n", duk_safe_to_string(context, -1));
	duk_destroy_heap(context);
}

#ifdef WITH_HANDLER
static long entries[1 << 14];

UNTRACED static void count_entry(int32_t id, int kind)
{
	entries[id] += kind == ENTRY;
}

SCENARIO(counted_script)
{
	CHECK(__xray_max_function_id() < sizeof entries / sizeof *entries);
	__xray_set_handler(count_entry);
	CHECK(__xray_patch() == PATCH_OK);
	scenario_script();
	for (int32_t id = 1; id <= (int32_t)__xray_max_function_id(); id++)
		if (entries[id])
			dprintf(1, "entries %ld %ld\n", (long)__xray_function_address(id),
				entries[id]);
}
#endif
