/* Goes through a recording's life, but calls none of the functions that test_replaced_libc.py
 * replaces. Its argument is a library to load. */
#include "check.h"

#include <dlfcn.h>

LEAF(in_threads_work)
LEAF(in_child)
LEAF(last)

HELPER void *work(void *unused)
{
	call(in_threads_work, MANY);
	return unused;
}

UNTRACED int main(int argc, char **argv)
{
	CHECK(argc == 2);
	in_threads(work, 2);
	EXPECT(in_threads_work, 2 * MANY);

	const pid_t child = fork();

	if (!child) {
		call(in_child, 7);
		_exit(0);
	}
	CHECK(!wait_for(child));
	EXPECT(in_child, 7);

	void *library = dlopen(argv[1], RTLD_NOW);

	CHECK(library);
	call(*(long (**)(long))dlsym(library, "plugin_entry"), 5);
	EXPECT(in_plugin, 5);

	dprintf(1, "waiting\n");
	CHECK(getchar() != EOF || feof(stdin));
	call(last, 1);
	EXPECT(last, 1);
	return 0;
}
