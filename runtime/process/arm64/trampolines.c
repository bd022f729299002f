#include "runtime/process/trampolines.h"

/* trampolines.S reads this, and defines the rest. */
intptr_t luge_local_offset; /* NOLINT(misc-use-internal-linkage) */
void luge_entry_trampoline(void);
void luge_exit_trampoline(void);
void luge_general_trampoline(void);
void luge_probe(void);

static int give_targets(struct luge_targets *targets)
{
	*targets = (struct luge_targets){ .entry = (uintptr_t)luge_entry_trampoline,
					  .exit = (uintptr_t)luge_exit_trampoline,
					  .general = (uintptr_t)luge_general_trampoline };
	return 0;
}

const struct luge_trampolines *luge_trampolines_init(intptr_t local_offset)
{
	static const struct luge_trampolines trampolines = { give_targets, luge_probe };

	luge_local_offset = local_offset;
	return &trampolines;
}
