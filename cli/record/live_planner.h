/* Serves a running process that has files without sleds, for one recording. */
#ifndef LUGE_CLI_RECORD_LIVE_PLANNER_H
#define LUGE_CLI_RECORD_LIVE_PLANNER_H

#include "cli/record/planner.h"

struct live_planner {
	struct planner planner;
	struct live_patches *patches;
	int channel; /* -1 if there is nothing to serve */
	int far_end;
};

/* For a request that needs no plans. */
#define LIVE_PLANNER_NONE ((struct live_planner){ .channel = -1, .far_end = -1 })

/* Analyses what the process will ask about, so it comes before anything touches that. */
void live_planner_open(struct live_planner *live, pid_t pid, const struct luge_options *options);

/* Sends the runtime its end of the channel, ahead of the request. Returns false if there is none.
 */
bool live_planner_offer(struct live_planner *live, int channel);

/* Answers a request if one has come. */
void live_planner_serve(struct live_planner *live);

/* Puts the process's code back as it was, and says what was traced. */
void live_planner_close(struct live_planner *live);

#endif
