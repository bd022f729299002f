#include "runtime/demangle/demangle.h"

#include "common/rust/demangle.h"
#include "runtime/demangle/cxx.h"

#include <stdlib.h>
#include <string.h>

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
