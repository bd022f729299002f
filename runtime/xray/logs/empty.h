/* What a built-in mode says of a log that has turned out empty. */
#ifndef LUGE_RUNTIME_XRAY_LOGS_EMPTY_H
#define LUGE_RUNTIME_XRAY_LOGS_EMPTY_H

#include "runtime/xray/logs/thread_log.h"
#include "runtime/xray/options.h"

/* Warns of the cause, once the group has been collected. A forked child, which often has nothing
 * to log, says nothing. Needs the runtime lock. */
void luge_xray_explain_empty(const struct luge_log_group *group, enum luge_xray_scope mode,
			     const struct luge_xray_mode_options *options);

#endif
