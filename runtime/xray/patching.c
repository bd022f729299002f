/* <luge_xray.h>: ids and patching. */
#include "runtime/clock.h"
#include "runtime/engine.h"
#include "runtime/event/append.h"
#include "runtime/export.h"
#include "runtime/xray/message.h"
#include "runtime/xray/objects.h"

#include <luge_xray.h>

enum { FUNCTION_MASK = (1 << LUGE_XRAY_FUNCTION_BITS) - 1 };

LUGE_EXPORT int32_t __xray_pack_id(int32_t function, int32_t object)
{
	return (int32_t)((uint32_t)object << LUGE_XRAY_FUNCTION_BITS |
			 ((uint32_t)function & FUNCTION_MASK));
}

LUGE_EXPORT int32_t __xray_unpack_function_id(int32_t packed_id)
{
	return (int32_t)((uint32_t)packed_id & FUNCTION_MASK);
}

LUGE_EXPORT int32_t __xray_unpack_object_id(int32_t packed_id)
{
	return (int32_t)((uint32_t)packed_id >> LUGE_XRAY_FUNCTION_BITS);
}

LUGE_EXPORT void __xray_init(void)
{
	luge_xray_hold(NULL, NULL, NULL);
}

LUGE_EXPORT size_t __xray_num_objects(void)
{
	__xray_init();
	return luge_xray_object_count();
}

LUGE_EXPORT size_t __xray_max_function_id_in_object(int32_t object)
{
	if (!luge_xray_function_count(object))
		__xray_init();
	return luge_xray_function_count(object);
}

LUGE_EXPORT size_t __xray_max_function_id(void)
{
	return __xray_max_function_id_in_object(0);
}

LUGE_EXPORT uintptr_t __xray_function_address_in_object(int32_t function, int32_t object)
{
	return luge_xray_function_address(object, function);
}

LUGE_EXPORT uintptr_t __xray_function_address(int32_t packed_id)
{
	return luge_xray_function_address(__xray_unpack_object_id(packed_id),
					  __xray_unpack_function_id(packed_id));
}

struct request {
	bool wanted;
	int32_t object;
	int32_t function;
	XRayPatchingStatus status;
};

static void switch_range(struct request *request, struct luge_module *module, uint32_t first,
			 uint32_t end)
{
	if (luge_xray_switch(module, first, end, request->wanted))
		request->status = FAILED;
}

static void switch_all(void *context)
{
	struct request *request = context;

	request->status = luge_xray_object_count() ? SUCCESS : NOT_INITIALIZED;
	for (struct luge_module *module = NULL; (module = luge_module_next(module));)
		if (module->object >= 0)
			switch_range(request, module, 0, module->unit.count);
}

static struct luge_module *requested_object(struct request *request)
{
	struct luge_module *module = luge_xray_object(request->object);

	request->status = module ? SUCCESS : FAILED;
	if (!module)
		luge_xray_say("Unable to patch function: invalid sled map index: %d",
			      request->object);
	return module;
}

static void switch_object(void *context)
{
	struct request *request = context;
	struct luge_module *module = luge_xray_object_count() ? requested_object(request) : NULL;

	if (module)
		switch_range(request, module, 0, module->unit.count);
}

static void switch_function(void *context)
{
	struct request *request = context;
	struct luge_module *module = requested_object(request);
	const uint32_t index = (uint32_t)request->function - 1;

	if (module && index < module->unit.count) {
		switch_range(request, module, index, index + 1);
	} else if (module) {
		luge_xray_say("Invalid function id provided: %d", request->function);
		request->status = FAILED;
	}
}

/* A recording is told of the pause, so that it charges no function with it. */
static XRayPatchingStatus serve(void (*work)(void *request), bool wanted, int32_t object,
				int32_t function)
{
	struct request request = { wanted, object, function, NOT_INITIALIZED };

	if (luge_engine_prepare())
		return NOT_INITIALIZED;

	const uint64_t since = luge_clock_ticks();

	luge_xray_hold(NULL, work, &request);
	luge_append_pause(since);
	return request.status;
}

LUGE_EXPORT XRayPatchingStatus __xray_patch(void)
{
	return serve(switch_all, true, 0, 0);
}

LUGE_EXPORT XRayPatchingStatus __xray_unpatch(void)
{
	return serve(switch_all, false, 0, 0);
}

LUGE_EXPORT XRayPatchingStatus __xray_patch_object(int32_t object)
{
	return serve(switch_object, true, object, 0);
}

LUGE_EXPORT XRayPatchingStatus __xray_unpatch_object(int32_t object)
{
	return serve(switch_object, false, object, 0);
}

LUGE_EXPORT XRayPatchingStatus __xray_patch_function_in_object(int32_t function, int32_t object)
{
	return serve(switch_function, true, object, function);
}

LUGE_EXPORT XRayPatchingStatus __xray_unpatch_function_in_object(int32_t function, int32_t object)
{
	return serve(switch_function, false, object, function);
}

LUGE_EXPORT XRayPatchingStatus __xray_patch_function(int32_t packed_id)
{
	return __xray_patch_function_in_object(__xray_unpack_function_id(packed_id),
					       __xray_unpack_object_id(packed_id));
}

LUGE_EXPORT XRayPatchingStatus __xray_unpatch_function(int32_t packed_id)
{
	return __xray_unpatch_function_in_object(__xray_unpack_function_id(packed_id),
						 __xray_unpack_object_id(packed_id));
}
