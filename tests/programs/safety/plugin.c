/* A library whose one function is called NAME, and which plugin_entry points to. */
#include "check.h"

#include <dlfcn.h>

#ifndef NAME
#define NAME in_plugin
#endif

LEAF(NAME)

long (*const plugin_entry)(long) = NAME;

#ifdef WITH_CONSTRUCTOR
LEAF(while_loading)
LEAF(while_unloading)

UNTRACED __attribute__((constructor)) static void load(void)
{
	call(while_loading, 1);
}

UNTRACED __attribute__((destructor)) static void unload(void)
{
	call(while_unloading, 1);
}
#endif

#ifdef REGISTERS
extern long (*registered)(long);

UNTRACED __attribute__((constructor)) static void register_entry(void)
{
	registered = NAME;
}
#endif

#ifdef PROBES
/* As a library does that looks for an optional one. */
UNTRACED __attribute__((constructor)) static void probe(void)
{
	void *library = dlopen(PROBES, RTLD_NOW);

	CHECK(library && !dlclose(library));
}
#endif

/* The search then follows this library's RUNPATH, and $ORIGIN is its folder. */
UNTRACED void *plugin_open(const char *name)
{
	void *volatile handle = dlopen(name, RTLD_NOW);

	return handle;
}
