/* The modules as LLVM's API sees them: numbered objects, with functions that it wants patched. */
#ifndef LUGE_RUNTIME_XRAY_OBJECTS_H
#define LUGE_RUNTIME_XRAY_OBJECTS_H

#include "runtime/registry/module.h"

extern struct luge_module_key luge_xray_number_key __attribute__((visibility("hidden")));

/* The module's number as an object, or -1 while it has none. Sled code. */
static inline int32_t *luge_xray_number_of(const struct luge_module *module)
{
	return luge_module_state(module, luge_xray_number_key);
}

/* Hooks of the feature. */
void luge_xray_objects_init(void);
void luge_xray_module_added(struct luge_module *module);

/* Takes the runtime lock, numbers the objects that are new, and calls `work`, if any, inside
 * luge_modules_hold().
 *
 * LLVM numbers libraries as their constructors run. So if `initialising` lies in a library, the
 * others are left for their turn. */
void luge_xray_hold(const void *initialising, void (*work)(void *context), void *context);

/* Whether that has ever been done. */
bool luge_xray_is_in_use(void);

/* Has each object patched as it gets its number. */
void luge_xray_patch_on_arrival(void);

/* As of the last hold: one more than the highest number, or 0 if no sled has been seen. */
size_t luge_xray_object_count(void);

/* Still given after the object has been unloaded. */
uint32_t luge_xray_function_count(int32_t object);

/* Handlers call this often, so for the program's own functions it takes no lock. */
uintptr_t luge_xray_function_address(int32_t object, int32_t function);

/* The rest need luge_xray_hold(). */

/* NULL unless it is loaded. For the program, which always is, it needs no hold. */
struct luge_module *luge_xray_object(int32_t object);

/* Sets what LLVM's API wants of the functions from `first` up to `end`, counted from 0. Returns 0,
 * or -errno after a warning. */
int luge_xray_switch(struct luge_module *module, uint32_t first, uint32_t end, bool wanted);

/* Has the event sleds of every module listed, now and as more are loaded. */
void luge_xray_track_event_sleds(void);

#endif
