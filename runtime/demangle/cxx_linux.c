#include "runtime/demangle/cxx.h"
#include "runtime/demangle/demangle.h"
#include "runtime/engine.h"

#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <string.h>

__attribute__((weak, visibility("default"))) luge_cxx_demangler __cxa_demangle;

static luge_cxx_demangler *_Atomic found;

luge_cxx_demangler *luge_cxx_demangler_at_hand(void)
{
	/* Acquire, paired with the release in luge_demangle_find_cxx(), so that the library's
	 * relocations are seen along with its address. */
	return __cxa_demangle ? __cxa_demangle : atomic_load_explicit(&found, memory_order_acquire);
}

static int find_library(struct dl_phdr_info *image, size_t size, void *name)
{
	static const char *const sonames[] = { "libstdc++.so.6", "libc++abi.so.1" };

	(void)size;
	for (size_t i = 0; i < sizeof sonames / sizeof *sonames; i++) {
		if (strstr(image->dlpi_name, sonames[i])) {
			*(const char **)name = sonames[i];
			return 1;
		}
	}
	return 0;
}

/* A library that came with a dlopened module is usually outside the global scope, so it is opened
 * by name, and kept, lest it go away under the pointer. No call is made that would fail, as that
 * would show in the program's dlerror(). Naming dlopen itself would draw a warning from every
 * static link. */
void luge_demangle_find_cxx(void)
{
	const char *name = NULL;
	struct luge_engine_hold hold;

	/* The engine's lock keeps forks out: glibc would leave the list locked in the child. */
	if (luge_cxx_demangler_at_hand() || luge_engine_enter(&hold))
		return;
	dl_iterate_phdr(find_library, (void *)&name);
	luge_engine_leave(&hold);
	if (!name)
		return;

	void *(*const open_library)(const char *, int) = dlsym(RTLD_DEFAULT, "dlopen");
	void *library = open_library ? open_library(name, RTLD_LAZY | RTLD_NOLOAD) : NULL;

	if (library)
		atomic_store_explicit(&found, dlsym(library, "__cxa_demangle"),
				      memory_order_release);
}
