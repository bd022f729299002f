/* Where a page with no server spends its room: on the calls that tripped `when`, on each function's
 * longest, and on those that come near it. They stay single, as do their callers, and what lies in
 * the first two kinds is merged less. */
#ifndef LUGE_CLI_VIEW_SPOTLIGHT_H
#define LUGE_CLI_VIEW_SPOTLIGHT_H

#include "cli/view/rows.h"
#include "cli/view/sums.h"
#include "reader/queries/stats.h"

struct spotlight;

/* `whole` are the sums of all that `stats` are of. */
struct spotlight *spotlight_create(const struct trace *trace, const struct stats *stats,
				   const struct sums *whole);

/* Accepts NULL. */
void spotlight_destroy(struct spotlight *spotlight);

/* Threads come in order. */
void spotlight_begin_thread(struct spotlight *spotlight, size_t thread);

/* Sets `fineness` and `stays_single`. Slices come as they end. */
void spotlight_judge(struct spotlight *spotlight, struct slice *slice, bool is_call);

#endif
