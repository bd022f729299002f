/* The images that have sleds, their functions' ids, and who wants each function patched. All but
 * luge_module_of() needs the engine's lock. */
#ifndef LUGE_RUNTIME_MODULE_H
#define LUGE_RUNTIME_MODULE_H

#include "common/format.h"
#include "patcher/patch.h"

#include <stdatomic.h>

/* A process's own recording, and one made by `luge record -p`, during which the first waits. */
enum luge_slot { LUGE_SLOT_OWN, LUGE_SLOT_LIVE, LUGE_SLOTS };

/* What a recording wants of a function. */
enum {
	LUGE_USE_SELECTED = 1,
	LUGE_USE_THROTTLED = 2,
	LUGE_USE_PROTECTED = 4,     /* from the budget */
	LUGE_USE_TRIGGER_SHIFT = 3, /* above here: which `when` watches it, from 1 */
};

/* Read by the event path without a lock. A stale value costs or adds one event. */
struct luge_use {
	volatile uint8_t handler; /* patched through LLVM's API */
	volatile uint8_t recording[LUGE_SLOTS];
};

static inline bool luge_use_records(unsigned use)
{
	return (use & (LUGE_USE_SELECTED | LUGE_USE_THROTTLED)) == LUGE_USE_SELECTED;
}

/* One with sleds is never freed: after it is unloaded, it waits for the same file to come back. */
struct luge_module {
	struct luge_module *next; /* in load order */
	struct luge_image image;
	struct luge_patch_unit unit; /* its count is 0 if there are no sleds */
	struct luge_use *uses;
	struct luge_cost *_Atomic costs; /* the budget's */
	uint64_t identity;               /* of the file; 0 if that is not known */
	uint64_t described[LUGE_SLOTS];  /* the run whose file has its names */
	int32_t object;                  /* its number in LLVM's API */
	bool has_listed_event_sleds;
	bool is_loaded;
	bool was_seen; /* by the scan that is under way */
};

/* Ids are given out in granules, and those of the first are unused. */
enum { LUGE_ID_GRANULE_BITS = 8 };

extern struct luge_module *luge_module_index[1 << (LUGE_MAX_ID_BITS - LUGE_ID_GRANULE_BITS)]
	__attribute__((visibility("hidden")));

/* For the id in a sled, which was written after the index. Fit to run straight from a sled. */
static inline struct luge_module *luge_module_of(uint32_t id)
{
	return luge_module_index[id >> LUGE_ID_GRANULE_BITS];
}

/* One more than the highest id, and the bits that it takes. */
uint32_t luge_module_id_limit(void);
uint32_t luge_module_id_bits(void);

/* Called for each image that is new, with sleds or not, while the images are held. */
struct luge_module_listener {
	struct luge_module_listener *next;
	void (*loaded)(struct luge_module *module);
};

void luge_modules_listen(struct luge_module_listener *listener);

/* Brings the list up to date, then calls `work`, if any, while nothing can be unloaded. Only in
 * there may an image's memory be touched. `initialising` is NULL, or an address in an image that
 * the loader is about to run the constructors of. */
void luge_modules_hold(const void *initialising, void (*work)(void *context), void *context);

/* The loaded modules that have sleds: pass NULL for the first. */
struct luge_module *luge_module_next(const struct luge_module *module);

#endif
