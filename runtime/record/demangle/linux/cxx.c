#include "runtime/record/demangle/cxx.h"

#include "runtime/base/lock.h"

#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <string.h>

__attribute__((weak, visibility("default"))) luge_cxx_demangler __cxa_demangle;

static luge_cxx_demangler *_Atomic found;

luge_cxx_demangler *luge_cxx_demangler_at_hand(void)
{
	/* Acquire, paired with the release in luge_cxx_demangler_find(), so that the library's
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
void luge_cxx_demangler_find(void)
{
	const char *name = NULL;
	struct luge_lock_hold hold;

	if (luge_cxx_demangler_at_hand())
		return;
	/* The runtime lock keeps forks out: glibc would leave the list locked in the child. */
	luge_lock(&hold);
	dl_iterate_phdr(find_library, (void *)&name);
	luge_unlock(&hold);
	if (!name)
		return;

	void *(*const open_library)(const char *, int) = dlsym(RTLD_DEFAULT, "dlopen");
	void *library = open_library ? open_library(name, RTLD_LAZY | RTLD_NOLOAD) : NULL;

	if (library)
		atomic_store_explicit(&found, dlsym(library, "__cxa_demangle"),
				      memory_order_release);
}
