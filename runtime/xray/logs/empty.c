#include "runtime/xray/logs/empty.h"

#include "runtime/base/contract.h"
#include "runtime/base/error.h"
#include "runtime/base/lock.h"
#include "runtime/registry/module.h"
#include "runtime/xray/settings.h"
#include "runtime/xray/status.h"

#include <inttypes.h>

#define NOTHING "XRay logged nothing, as "

/* The feature then gives its own advice at exit, if nothing was patched. */
static bool options_chose_mode(void)
{
	const struct luge_xray_options *options = luge_xray_settings();

	return *options->mode || options->fdr_log || options->naive_log;
}

void luge_xray_explain_empty(const struct luge_log_group *group, enum luge_xray_scope mode,
			     const struct luge_xray_mode_options *options)
{
	LUGE_ASSERT(luge_lock_is_held());
	if (group->is_inherited)
		return;
	if (!luge_module_next(NULL))
		luge_warn(NOTHING "the program has no sleds: build it with 'luge cc'");
	else if (!luge_xray_status.has_patched && !options_chose_mode())
		luge_warn(NOTHING "nothing was patched: call __xray_patch(), or add "
				  "patch_premain=true to XRAY_OPTIONS");
	else if (luge_xray_status.has_patched && !group->has_had_event)
		luge_warn(NOTHING "no patched function ran while the mode's handler was installed");
	else if (group->has_had_event && mode != LUGE_XRAY_PROFILING && options->threshold_us)
		luge_warn(NOTHING "every call took under %" PRIu64
				  " us: set func_duration_threshold_us=0 in %s",
			  options->threshold_us,
			  mode == LUGE_XRAY_BASIC
				  ? "XRAY_BASIC_OPTIONS"
				  : "XRAY_FDR_OPTIONS or the program's own options");
}
