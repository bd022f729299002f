/* Switches the sleds of one loaded image, while other threads run them. One caller at a time, and
 * the image must be held (luge_images_hold). */
#ifndef LUGE_PATCHER_WRITE_PATCH_H
#define LUGE_PATCHER_WRITE_PATCH_H

#include "patcher/encode/route.h"
#include "patcher/sites/sites.h"

enum luge_sleds_state {
	LUGE_SLEDS_UNTOUCHED,
	LUGE_SLEDS_READY,   /* their bodies are written */
	LUGE_SLEDS_REFUSED, /* one of them did not hold what a compiler leaves */
};

struct luge_patch_function {
	uint32_t first_site;
	uint8_t wanted; /* enum luge_route: the caller sets this one */
	uint8_t route;
	uint8_t state; /* enum luge_sleds_state */
};

struct luge_patch_unit {
	const struct luge_image *image;
	struct luge_sites sites;
	uint32_t first_id; /* for the tags */
	uint32_t count;
	struct luge_patch_function *functions; /* count + 1 of them */
	int32_t *packed;                       /* each site in one word, for patching to walk */
	uintptr_t packed_base;
	struct luge_range code; /* around all the sites */
	struct luge_targets targets;
	uint32_t refused;
	uint32_t last_written;   /* 1 + the site whose body was written last, or 0 */
	uint32_t at_breakpoints; /* functions that the last pass left off because of a debugger */
	bool was_unfenced; /* sleds were written that other cores could not be made to see first */
};

/* Numbers the functions. Takes `image`, `sites`, `first_id`, and room in `functions` and `packed`
 * for one more than there are sites, and sets the rest. Returns false, with the provider's reason,
 * if the sites cannot be read. */
bool luge_patch_unit_init(struct luge_patch_unit *unit, char problem[LUGE_SITES_PROBLEM_SIZE]);

/* `function` counts from 0. */
static inline uint64_t luge_patch_function_address(const struct luge_patch_unit *unit,
						   uint32_t function)
{
	return luge_site_at(&unit->sites, unit->functions[function].first_site).function;
}

/* Gives the functions from `first` up to `end` their wanted routes, but for those it must refuse.
 * Returns 0 or -errno, after which a later call tries again. */
int luge_patch_apply(struct luge_patch_unit *unit, uint32_t first, uint32_t end,
		     const struct luge_targets *trampolines);

/* Whether what was written has gone: the image was unloaded, then loaded in the same place. */
bool luge_patch_was_undone(const struct luge_patch_unit *unit);

#endif
