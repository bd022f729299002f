/* Loads, replaces and removes libraries that are built from plugin.c, in the less usual ways. */
#include "scenario.h"

#include <dlfcn.h>
#include <link.h>
#include <luge.h>
#include <pthread.h>
#include <sys/mman.h>

typedef long (*entry_point)(long);

/* Those of a library that registers itself, so that the host never looks anything up. */
entry_point registered;

UNTRACED static void *load(const char *path)
{
	void *library = dlopen(path, RTLD_NOW);

	if (!library)
		check_failed(__FILE__, __LINE__, dlerror());
	return library;
}

UNTRACED static entry_point entry_of(void *library)
{
	return *(const entry_point *)dlsym(library, "plugin_entry");
}

SCENARIO(looked_up)
{
	for (int cycle = 0; cycle < 3; cycle++) {
		void *library = load(arguments[0]);

		call(entry_of(library), 100);
		CHECK(!dlclose(library));
	}
}

SCENARIO(registers)
{
	load(arguments[0]);
	call(registered, 300);
}

SCENARIO(registers_and_goes)
{
	void *library = load(arguments[0]);

	call(registered, 300);
	CHECK(!dlclose(library));
}

#ifdef LM_ID_NEWLM
SCENARIO(in_new_namespace)
{
	call(entry_of(dlmopen(LM_ID_NEWLM, arguments[0], RTLD_NOW)), 300);
	call(entry_of(load(arguments[1])), 300);
}
#endif

UNTRACED static void *use_and_close(void *library)
{
	call(entry_of(library), 300);
	CHECK(!dlclose(library));
	return NULL;
}

SCENARIO(used_by_another_thread)
{
	pthread_t thread;

	CHECK(!pthread_create(&thread, NULL, use_and_close, load(arguments[0])));
	CHECK(!pthread_join(thread, NULL));
}

UNTRACED static void *open_and_close(void *index)
{
	for (int cycle = 0; cycle < 300; cycle++)
		CHECK(!dlclose(load(arguments[(intptr_t)index % 2])));
	return NULL;
}

SCENARIO(opened_by_threads)
{
	in_threads(open_and_close, 3);
}

static int turns[2][2];

UNTRACED static int keep_list_locked(struct dl_phdr_info *info, size_t size, void *context)
{
	char turn = 0;

	(void)info, (void)size, (void)context;
	CHECK(write(turns[0][1], &turn, 1) == 1 && read(turns[1][0], &turn, 1) == 1);
	return 1;
}

UNTRACED static void *walk_list(void *unused)
{
	dl_iterate_phdr(keep_list_locked, NULL);
	return unused;
}

/* Opening what is loaded does not wait for the loader's list, which a child of fork can have been
 * born with locked. */
SCENARIO(reopened_while_list_is_locked)
{
	pthread_t thread;
	char turn = 0;

	load(arguments[0]);
	CHECK(!pipe(turns[0]) && !pipe(turns[1]) &&
	      !pthread_create(&thread, NULL, walk_list, NULL));
	CHECK(read(turns[0][0], &turn, 1) == 1);
	call(entry_of(load(arguments[0])), 300);
	CHECK(dlsym(load("libc.so.6"), "puts"));
	CHECK(write(turns[1][1], &turn, 1) == 1 && !pthread_join(thread, NULL));
}

/* As a crash handler does that symbolises its own stack. */
SCENARIO(finds_base_in_maps)
{
	struct link_map *map;
	char line[4096] = "";

	CHECK(!dlinfo(load(arguments[0]), RTLD_DI_LINKMAP, (void *)&map));

	FILE *maps = fopen("/proc/self/maps", "r");

	while (maps && fgets(line, sizeof line, maps) && !strstr(line, arguments[0]))
		continue;
	CHECK(maps && strtoul(line, NULL, 16) == map->l_addr && !fclose(maps));
}

/* RTLD_NEXT follows the caller, so it must still be this program. */
SCENARIO(looks_up_next)
{
	CHECK(dlsym(RTLD_NEXT, "plugin_entry") && !dlsym(RTLD_NEXT, "registered"));
}

/* With no second file the first is deleted. */
UNTRACED static void deploy(void)
{
	CHECK(!(arguments[1] ? rename(arguments[1], arguments[0]) : unlink(arguments[0])));
}

UNTRACED static void record_calls(entry_point entry, const char *options)
{
	CHECK(!luge_start(options));
	call(entry, 300);
	CHECK(!luge_stop());
}

SCENARIO(deployed_between_recordings)
{
	const entry_point entry = entry_of(load(arguments[0]));

	record_calls(entry, "output=before.trace");
	deploy();
	record_calls(entry, "output=between.trace");

	const long mappings = count_mappings();

	record_calls(entry, "output=luge.trace only=in_*");
	dprintf(1, "growth %ld\n", count_mappings() - mappings);
}

SCENARIO(deployed_before_recording)
{
	const entry_point entry = entry_of(load(arguments[0]));

	deploy();
	record_calls(entry, "output=luge.trace");
}

UNTRACED static void protect_headers(void *library, int protection)
{
	struct link_map *map;

	CHECK(!dlinfo(library, RTLD_DI_LINKMAP, (void *)&map));
	CHECK(!mprotect((void *)map->l_addr, 1, protection));
}

/* Were the earlier libraries read at each load, the time would grow with their square. */
SCENARIO(earlier_ones_unreadable)
{
	void *libraries[8];
	size_t count = 0;

	for (; arguments[count]; count++) {
		libraries[count] = load(arguments[count]);
		call(entry_of(libraries[count]), 300);
		protect_headers(libraries[count], PROT_NONE);
	}
	while (count--)
		protect_headers(libraries[count], PROT_READ);
}
