#include "runtime/process/trampolines.h"

/* trampolines.S reads this, and defines the rest. */
intptr_t luge_local_offset; /* NOLINT(misc-use-internal-linkage) */
void luge_entry_trampoline(void);
void luge_exit_trampoline(void);
void luge_general_trampoline(void);
void luge_coarse_entry_trampoline(void);
void luge_coarse_exit_trampoline(void);
void luge_tree_entry_trampoline(void);
void luge_tree_exit_trampoline(void);
void luge_coarse_tree_entry_trampoline(void);
void luge_coarse_tree_exit_trampoline(void);
void luge_probe(void);
void luge_coarse_probe(void);

static void set_route(struct luge_targets *targets, enum luge_route route, void (*entry)(void),
		      void (*exit)(void))
{
	targets->entry[route] = (uintptr_t)entry;
	targets->exit[route] = (uintptr_t)exit;
}

static int give_targets(struct luge_targets *targets)
{
	set_route(targets, LUGE_ROUTE_FAST, luge_entry_trampoline, luge_exit_trampoline);
	set_route(targets, LUGE_ROUTE_GENERAL, luge_general_trampoline, luge_general_trampoline);
	set_route(targets, LUGE_ROUTE_COARSE, luge_coarse_entry_trampoline,
		  luge_coarse_exit_trampoline);
	set_route(targets, LUGE_ROUTE_TREE, luge_tree_entry_trampoline, luge_tree_exit_trampoline);
	set_route(targets, LUGE_ROUTE_COARSE_TREE, luge_coarse_tree_entry_trampoline,
		  luge_coarse_tree_exit_trampoline);
	return 0;
}

const struct luge_trampolines *luge_trampolines_init(intptr_t local_offset)
{
	static const struct luge_trampolines trampolines = { give_targets, luge_probe,
							     luge_coarse_probe };

	luge_local_offset = local_offset;
	return &trampolines;
}
