/* What a library linked with -fxray-shared expects of the runtime. It is found and patched like any
 * other, so the trampolines that it offers go unused. */
#include "runtime/port/cpu.h"
#include "runtime/port/export.h"
#include "runtime/process/lifecycle.h"
#include "runtime/xray/objects.h"

struct offered_trampolines {
	luge_callee *entry, *exit, *tail, *entry_with_argument;
};

/* NOLINTBEGIN(misc-use-internal-linkage): libraries call them, and no header declares them */
int32_t __xray_register_dso(const void *map, const void *map_end, const void *index,
			    const void *index_end, struct offered_trampolines trampolines);
bool __xray_deregister_dso(int32_t object);
/* NOLINTEND(misc-use-internal-linkage) */

void __xray_CustomEvent(void);
void __xray_TypedEvent(void);

/* Those trampolines read their handlers here, under C++ names. A library that binds its symbols to
 * itself does reach its two for events, which then lead on to ours. */
extern luge_callee *_ZN6__xray19XRayPatchedFunctionE, *_ZN6__xray13XRayArgLoggerE,
	*_ZN6__xray22XRayPatchedCustomEventE, *_ZN6__xray21XRayPatchedTypedEventE;

LUGE_EXPORT luge_callee *_ZN6__xray19XRayPatchedFunctionE;
LUGE_EXPORT luge_callee *_ZN6__xray13XRayArgLoggerE;
LUGE_EXPORT luge_callee *_ZN6__xray22XRayPatchedCustomEventE = __xray_CustomEvent;
LUGE_EXPORT luge_callee *_ZN6__xray21XRayPatchedTypedEventE = __xray_TypedEvent;

struct registration {
	uintptr_t map;
	int32_t object;
};

static void find_number(void *context)
{
	struct registration *registration = context;

	for (struct luge_module *module = NULL; (module = luge_module_next(module));)
		if (luge_range_holds(module->image.span, registration->map))
			registration->object = *luge_xray_number_of(module);
}

LUGE_EXPORT int32_t __xray_register_dso(const void *map, const void *map_end, const void *index,
					const void *index_end,
					struct offered_trampolines trampolines)
{
	struct registration registration = { (uintptr_t)map, -1 };

	(void)index;
	(void)index_end;
	(void)trampolines;
	if (map != map_end && !luge_prepare())
		luge_xray_hold(map, find_number, &registration);
	return registration.object;
}

/* The library stays patched, so that its last destructors are seen too. */
LUGE_EXPORT bool __xray_deregister_dso(int32_t object)
{
	return object > 0 && (size_t)object < luge_xray_object_count();
}
