#include "work.h"

LEAF(in_plugin)

__attribute__((constructor)) TRACED static void plugin_begins(void)
{
	KEEP();
}

__attribute__((destructor)) TRACED static void plugin_ends(void)
{
	KEEP();
}
