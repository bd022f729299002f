/* Loads the library argv[1] and returns what its function argv[2] does. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	void *library = argc == 3 ? dlopen(argv[1], RTLD_NOW) : NULL;
	int (*function)(void) = library ? dlsym(library, argv[2]) : NULL;

	if (!function) {
		fprintf(stderr, "%s\n", dlerror());
		return 1;
	}
	return function();
}
