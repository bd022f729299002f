#include "reader/symbols/gnu_debug.h"

bool debug_link_read(const char *path, struct debug_link *link)
{
	(void)path;
	(void)link;
	return false;
}

struct mini_debug *mini_debug_read(const char *path, luge_symbol_visitor *visit, void *context)
{
	(void)path;
	(void)visit;
	(void)context;
	return NULL;
}

void mini_debug_close(struct mini_debug *symbols)
{
	(void)symbols;
}
