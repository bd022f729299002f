/* The loaded images, their functions' ids, and who wants each function patched. All needs the
 * runtime lock, unless it says that it is sled code. */
#ifndef LUGE_RUNTIME_REGISTRY_MODULE_H
#define LUGE_RUNTIME_REGISTRY_MODULE_H

#include "common/format.h"
#include "common/plan.h"
#include "patcher/write/patch.h"
#include "runtime/base/contract.h"

/* A process's own recording, and one made by `luge record -p`, which suspends the first. */
enum luge_slot { LUGE_SLOT_OWN, LUGE_SLOT_LIVE, LUGE_SLOTS };

/* Who wants a function's events. An event reads this without a lock, and a stale value loses or
 * adds only that event. */
struct luge_use {
	volatile uint8_t is_wanted_by_api;      /* the program has patched it for code of its own */
	volatile uint8_t recording[LUGE_SLOTS]; /* each recording's own flags */
	volatile uint8_t captures[LUGE_SLOTS];  /* which of each recording's sets; 0 for none */
};

/* One with sleds is never freed: after it is unloaded, it waits for the same file to come back. */
struct luge_module {
	struct luge_module *next; /* in load order */
	struct luge_image image;
	struct luge_patch_unit unit; /* its count is 0 if there are no sleds */
	struct luge_use *uses;       /* for each function */
	struct luge_kept_file file;  /* while it is loaded, if it has sleds */
	uint64_t identity;           /* of the file; 0 if that is not known */
	/* If its sleds are a plan's: one of the functions that the runtime has patched for good. */
	const struct luge_plan_function *detoured;
	bool is_loaded;
	bool was_seen; /* by the scan that is under way */
};

/* Finds one owner's state in any module. */
struct luge_module_key {
	size_t offset;
};

/* Before there is any module. A module that comes back keeps its state. */
struct luge_module_key luge_module_key_create(size_t size);

/* Sled code. */
static inline void *luge_module_state(const struct luge_module *module, struct luge_module_key key)
{
	LUGE_ASSERT(key.offset);
	return (char *)module + key.offset;
}

/* Ids are given out in granules, each of one module. Those of the first granule are unused. */
enum { LUGE_ID_GRANULE_BITS = 8 };

extern struct luge_module *luge_module_index[1 << (LUGE_MAX_ID_BITS - LUGE_ID_GRANULE_BITS)]
	__attribute__((visibility("hidden")));

/* Sled code. It needs no ordering: a module is in the index before its ids are in any sled. */
static inline struct luge_module *luge_module_of(uint32_t id)
{
	return luge_module_index[id >> LUGE_ID_GRANULE_BITS];
}

/* The loaded module with sleds whose image or stubs hold the address, or NULL. It needs no lock, so
 * for an address in a library that is being loaded or unloaded the answer may be out of date. */
const struct luge_module *luge_module_at(uintptr_t address);

/* One more than the highest id, and the bits that it takes. These need no lock. */
uint32_t luge_module_id_limit(void);
uint32_t luge_module_id_bits(void);

/* Once. `added` is called, with the modules held, for each image that is new or has come back, with
 * sleds or not. */
void luge_modules_init(void (*added)(struct luge_module *module));

/* Returns a mapped plan for an image that has no sleds, or NULL. Its module takes that over. */
typedef struct luge_plan *luge_planner(const struct luge_image_file *file, void *context);

/* For the images that are new from now on. Its context is NULL. */
void luge_modules_set_planner(luge_planner *planner);

/* For the images that are there, or for the program alone. The modules must be held. */
void luge_modules_plan(luge_planner *planner, void *context, bool is_for_program);

/* Brings the list up to date, then calls `work`, if any, while nothing can be unloaded. Only in
 * there may an image's memory be touched. `initialising` is NULL, or an address in an image that
 * the loader is about to run the constructors of. */
void luge_modules_hold(const void *initialising, void (*work)(void *context), void *context);

/* False if no image has been loaded since then. Needs no lock, and takes only the loader's. */
bool luge_modules_may_lack_images(void);

/* For LUGE_ASSERT. */
bool luge_modules_are_held(void);

/* Whether the address lies in the program itself. The list must have been made. */
bool luge_modules_program_holds(uintptr_t address);

/* The loaded modules that have sleds: pass NULL for the first. */
struct luge_module *luge_module_next(const struct luge_module *module);

#endif
