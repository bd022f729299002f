/* What musl does in another way than glibc. Build with -fno-builtin. */
#include "clock.h"
#include "scenario.h"

#include <dlfcn.h>
#include <malloc.h>
#include <setjmp.h>

LEAF(work)

/* Each change waits for every thread, the runtime's too, to handle a signal. */
SCENARIO(sets_ids)
{
	call(work, MANY);
	CHECK(!setgid(getgid()) && !setuid(getuid()));
	call(work, MANY);
	EXPECT(work, 2 * MANY);
}

/* Several of these call one another through the C library's address table. */
TRACED void allocates(void)
{
	void *blocks[] = { malloc(1),          calloc(2, 5),  realloc(NULL, 100),
			   memalign(64, 1000), valloc(10000), aligned_alloc(32, 100000),
			   strdup("123"),      NULL };

	CHECK(!posix_memalign(&blocks[7], 64, 1000000));
	for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++)
		free(blocks[i]);
	KEEP();
}

SCENARIO(allocates)
{
	allocates();
}

static jmp_buf landing;

TRACED void jumps_out(void)
{
	longjmp(landing, 1);
}

/* Prints the nanoseconds around the call. The runtime's thread then has time to look for hangs. */
SCENARIO(jumps)
{
	const long began = now_ns();

	if (!setjmp(landing))
		jumps_out();
	dprintf(1, "%ld\n", now_ns() - began);
	usleep(1500000);
	call(work, 1);
}

static long (*plugin_entry)(long);

HELPER void *call_plugin(void *unused)
{
	call(plugin_entry, 5);
	return unused;
}

SCENARIO(loads)
{
	void *library = dlopen(arguments[0], RTLD_NOW);

	CHECK(library);
	plugin_entry = *(long (**)(long))dlsym(library, "plugin_entry");
	call_plugin(NULL);
	join(spawn(call_plugin, NULL));
	EXPECT(in_plugin, 10);
}

SCENARIO(serves)
{
	call(work, 7);
	await_test();
}
