/* The sled of a custom or typed event has no room for a tag, so its function is found by its
 * address. That tells whether LLVM's API wanted the sled patched, or only a recording did. */
#ifndef LUGE_RUNTIME_XRAY_EVENT_SLEDS_H
#define LUGE_RUNTIME_XRAY_EVENT_SLEDS_H

#include "runtime/registry/module.h"

/* Once. */
void luge_event_sleds_init(void);

/* Lists the event sleds of the modules that are new. Needs luge_modules_hold(). */
void luge_event_sleds_update(void);

/* Sled code. `caller` is the return address into an event sled of a module that has been listed. */
bool luge_event_sled_is_wanted(uintptr_t caller);

/* The rest is shared by this unit's two files. */

/* Those of one module. It stays true when the same file is loaded again. */
struct luge_event_sleds {
	const struct luge_event_sleds *next;
	const struct luge_module *module;
	size_t count;
	struct luge_event_sled {
		uintptr_t address; /* as linked */
		uint32_t function; /* counted from 0 */
	} sleds[];
};

struct luge_event_sled_lists {
	const struct luge_event_sleds *_Atomic first; /* the list only grows */
	struct luge_module_key is_listed;             /* a bool */
};

extern struct luge_event_sled_lists luge_event_sled_lists __attribute__((visibility("hidden")));

#endif
