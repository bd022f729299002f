#include "runtime/record/demangle/cxx.h"

#include <dlfcn.h>
#include <stdatomic.h>

/* A weak reference on macOS must name its library at link time, so this is always looked up. */
static luge_cxx_demangler *_Atomic found;

luge_cxx_demangler *luge_cxx_demangler_at_hand(void)
{
	/* Relaxed is enough: it points into a system library that was ready before main. */
	return atomic_load_explicit(&found, memory_order_relaxed);
}

void luge_cxx_demangler_find(void)
{
	if (!luge_cxx_demangler_at_hand())
		atomic_store_explicit(&found, dlsym(RTLD_DEFAULT, "__cxa_demangle"),
				      memory_order_relaxed);
}
