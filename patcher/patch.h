/* Switches the sleds of one loaded image, while other threads run them. One caller at a time, and
 * the image must be held (luge_images_hold). */
#ifndef LUGE_PATCHER_PATCH_H
#define LUGE_PATCHER_PATCH_H

#include "patcher/image.h"
#include "patcher/route.h"

enum luge_sleds_state {
	LUGE_SLEDS_UNTOUCHED,
	LUGE_SLEDS_READY,   /* their bodies are written */
	LUGE_SLEDS_REFUSED, /* one of them did not hold what a compiler leaves */
};

struct luge_patch_function {
	uint32_t first_sled;
	uint8_t wanted; /* enum luge_route: the caller sets this one */
	uint8_t route;
	uint8_t state; /* enum luge_sleds_state */
};

struct luge_patch_unit {
	const struct luge_image *image;
	struct luge_sled_map sleds;
	uint32_t first_id; /* for the tags */
	uint32_t count;
	struct luge_patch_function *functions; /* count + 1 of them */
	int32_t *digest; /* the map in an eighth of its size, for patching to walk */
	uintptr_t digest_base;
	struct luge_range code; /* around all the sleds */
	struct luge_targets targets;
	uint32_t refused;
	uint32_t witness; /* 1 + a sled whose body is written, or 0 */
};

/* Numbers the functions. Takes `image`, `sleds`, `first_id`, and room in `functions` and `digest`
 * for one more than there are sleds, and sets the rest. Returns 0, or -ENOTSUP with the map's
 * unknown version.
 */
int luge_patch_unit_init(struct luge_patch_unit *unit, unsigned *version);

/* Gives the functions from `first` up to `end` their wanted routes, but for those it must refuse.
 * Returns 0 or -errno, after which a later call tries again. */
int luge_patch_apply(struct luge_patch_unit *unit, uint32_t first, uint32_t end,
		     const struct luge_targets *trampolines);

/* Whether what was written has gone: the image was unloaded, then loaded in the same place. */
bool luge_patch_was_undone(const struct luge_patch_unit *unit);

#endif
