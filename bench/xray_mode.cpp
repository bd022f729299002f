/* Runs a program under the XRay mode that BENCH_MODE names, with no duration or depth filter, or
 * under an empty handler or one that calls a function. The same object is linked with LLVM's
 * runtime and with luge's. */
#include <cstdlib>
#include <cstring>
#include <xray/xray_interface.h>
#include <xray/xray_log_interface.h>

namespace
{
const char *mode;

void ignore(int32_t /*id*/, XRayEntryType /*kind*/)
{
}

XRayEntryType (*volatile pass_on)(XRayEntryType) = [](XRayEntryType kind) { return kind; };

void call_something(int32_t /*id*/, XRayEntryType kind)
{
	pass_on(kind);
}

bool start_mode()
{
	if (!strcmp(mode, "handler"))
		return __xray_set_handler(ignore);
	if (!strcmp(mode, "calling-handler"))
		return __xray_set_handler(call_something);

	const char *options = "func_duration_threshold_us=0:max_stack_depth=1024:grace_period_ms=0";

	return __xray_log_select_mode(mode) == XRAY_REGISTRATION_OK &&
	       __xray_log_init_mode(mode, options) == XRAY_LOG_INITIALIZED;
}

__attribute__((constructor)) void start()
{
	mode = getenv("BENCH_MODE");
	if (!mode)
		return;
	if (!start_mode() || __xray_patch() != SUCCESS)
		abort();
}

__attribute__((destructor)) void stop()
{
	if (mode) {
		__xray_log_finalize();
		__xray_log_flushLog();
	}
}
} // namespace
