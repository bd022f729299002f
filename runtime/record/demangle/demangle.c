#include "runtime/record/demangle/demangle.h"

#include "common/rust/demangle.h"
#include "runtime/base/contract.h"
#include "runtime/base/lock.h"
#include "runtime/record/demangle/cxx.h"

#include <stdlib.h>
#include <string.h>

void luge_demangle_prepare(void)
{
	struct luge_guard guard;

	LUGE_ASSERT(!luge_lock_is_held());
	luge_guard_enter(&guard);
	luge_cxx_demangler_find();
	luge_guard_leave(&guard);
}

static bool demangle_cxx(const char *mangled, char *buffer, size_t size)
{
	luge_cxx_demangler *const demangler = luge_cxx_demangler_at_hand();
	char *name = demangler ? demangler(mangled, NULL, NULL, &(int){ 0 }) : NULL;

	if (!name)
		return false;

	const size_t kept = strnlen(name, size - 1);

	memcpy(buffer, name, kept);
	buffer[kept] = '\0';
	free(name);
	return true;
}

const char *luge_demangle(const char *mangled, char *buffer, size_t size)
{
	/* Rust goes first, since its legacy symbols are valid C++ too, hash and all. Only _Z marks
	 * C++: __cxa_demangle would take a C function named f for the type float. */
	if (luge_demangle_rust(mangled, buffer, size) ||
	    (size && !strncmp(mangled, "_Z", 2) && demangle_cxx(mangled, buffer, size)))
		return buffer;
	return mangled;
}
