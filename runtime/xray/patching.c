#include "runtime/xray/patching.h"

#include "runtime/base/clock.h"
#include "runtime/record/append.h"
#include "runtime/xray/message.h"
#include "runtime/xray/objects.h"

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
		if (*luge_xray_number_of(module) >= 0)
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
	const uint64_t since = luge_clock_ticks();

	luge_xray_hold(NULL, work, &request);
	luge_append_pause(since);
	return request.status;
}

XRayPatchingStatus luge_xray_patch_all(bool wanted)
{
	return serve(switch_all, wanted, 0, 0);
}

XRayPatchingStatus luge_xray_patch_object(int32_t object, bool wanted)
{
	return serve(switch_object, wanted, object, 0);
}

XRayPatchingStatus luge_xray_patch_function(int32_t function, int32_t object, bool wanted)
{
	return serve(switch_function, wanted, object, function);
}
