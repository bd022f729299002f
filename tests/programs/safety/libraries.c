/* Loads the libraries that are named as arguments, each built from plugin.c. */
#include "handlers.h"
#include "scenario.h"

#include <dlfcn.h>
#include <sys/mman.h>

typedef long (*entry_point)(long);

LEAF(in_host)

UNTRACED static void *load(const char *path, int flags)
{
	void *library = dlopen(path, flags);

	if (!library)
		check_failed(__FILE__, __LINE__, dlerror());
	return library;
}

UNTRACED static entry_point entry_of(void *library)
{
	const entry_point *entry = (const entry_point *)dlsym(library, "plugin_entry");

	CHECK(entry);
	return *entry;
}

UNTRACED static void *use(const char *path, long calls)
{
	void *library = load(path, RTLD_NOW);

	call(entry_of(library), calls);
	return library;
}

SCENARIO(linked)
{
	call(in_host, 100);
	call(entry_of(RTLD_DEFAULT), 300);
}

SCENARIO(loaded)
{
	call(in_host, 100);
	for (char **path = arguments; *path; path++)
		CHECK(!dlclose(use(*path, 300)));
}

SCENARIO(loaded_lazily_and_bound_deeply)
{
	call(entry_of(load(arguments[0], RTLD_LAZY | RTLD_GLOBAL | RTLD_DEEPBIND)), 300);
}

static char *reserve(size_t size)
{
	char *start =
		mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	CHECK(start != MAP_FAILED);
	return start;
}

SCENARIO(far_apart)
{
	for (char **path = arguments; *path; path++) {
		reserve(5UL << 30);
		use(*path, 300);
	}
}

/* The library lands in a hole of 1 MB with 5 GB taken on either side. Single pages are free far
 * above it, which the kernel offers first. */
SCENARIO(hemmed_in)
{
	const size_t page = (size_t)getpagesize(), side = 5UL << 30, megabyte = 1 << 20;
	char *start = reserve(2 * side);
	char *hole = (char *)((uintptr_t)(start + side) & -(2 * megabyte)) + megabyte / 2;

	CHECK(!munmap(hole, megabyte));
	for (size_t at = 1; at < 100; at++)
		CHECK(!munmap(start + 2 * side - 2 * at * page, page));
	for (int tries = 0; tries < 10000 && reserve(2 * page) > hole + megabyte; tries++)
		continue;
	use(arguments[0], 300);
}

SCENARIO(through_another)
{
	void *(*plugin_open)(const char *) =
		(void *(*)(const char *))dlsym(use(arguments[0], 300), "plugin_open");
	void *library = plugin_open(arguments[1]);

	CHECK(library);
	call(entry_of(library), 300);
}

SCENARIO(missing)
{
	CHECK(!dlerror() && !dlopen("./missing.so", RTLD_NOW));

	const char *error = dlerror();

	CHECK(error && strstr(error, "missing.so"));
	use(arguments[0], 300);
	CHECK(!dlerror());
}

/* The file is gone, and the folder that its name was relative to is left, before the first call. */
SCENARIO(removed)
{
	void *library = load(arguments[0], RTLD_NOW);

	CHECK(!unlink(arguments[0]) && !chdir("/"));
	call(entry_of(library), 300);
}

/* Another library comes under the same name, as when a plugin is rebuilt and reloaded. */
SCENARIO(replaced)
{
	CHECK(!dlclose(use(arguments[0], 300)) && !rename(arguments[1], arguments[0]));
	use(arguments[0], 300);
}

/* Two libraries by turns, which come to lie at the same address. */
SCENARIO(cycles)
{
	entry_point previous = NULL;
	long reused = 0, mappings = 0;

	for (long cycle = 0; cycle < atol(arguments[2]); cycle++) {
		void *library = use(arguments[cycle % 2], cycle % 2 ? 3 : 10);

		reused += entry_of(library) == previous;
		previous = entry_of(library);
		CHECK(!dlclose(library));
		if (cycle == 100)
			mappings = count_mappings();
	}
	dprintf(1, "reused %ld\ngrowth %ld\n", reused, count_mappings() - mappings);
}

UNTRACED static void *cycle_one(void *index)
{
	for (int cycle = 0; cycle < 100; cycle++)
		CHECK(!dlclose(use(arguments[(intptr_t)index % 2], 10)));
	return NULL;
}

SCENARIO(cycles_in_threads)
{
	in_threads(cycle_one, 4);
}

SCENARIO(loaded_in_child)
{
	const pid_t child = fork();

	use(arguments[!child], 300);
	if (child)
		CHECK(!wait_for(child));
}

#ifdef WITH_HANDLER
static volatile long events;
static volatile int32_t last_id;

UNTRACED static void count_event(int32_t id, int kind)
{
	(void)kind;
	events++;
	last_id = id;
}

SCENARIO(cycles_under_handler)
{
	__xray_set_handler(count_event);
	CHECK(__xray_patch() == PATCH_OK);
	call(in_host, 1);

	const int32_t host_id = last_id;

	for (int cycle = 0; cycle < 600; cycle++) {
		void *library = load(arguments[0], RTLD_NOW);

		CHECK(__xray_patch() == PATCH_OK);
		events = 0;
		call(entry_of(library), 10);
		CHECK(events == 20 && last_id != host_id);
		CHECK(!dlclose(library));
	}
	CHECK(__xray_unpatch() == PATCH_OK);
}

/* A program written for LLVM's runtime patches by itself, here during a recording. */
SCENARIO(patched_again)
{
	void *library = load(arguments[0], RTLD_NOW);

	CHECK(__xray_patch() == PATCH_OK);
	call(in_host, 100);
	call(entry_of(library), 300);
	CHECK(!dlclose(library));
}
#endif
