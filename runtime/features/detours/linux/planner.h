/* Asking the command that a recording is for. All needs the runtime lock. */
#ifndef LUGE_RUNTIME_FEATURES_DETOURS_LINUX_PLANNER_H
#define LUGE_RUNTIME_FEATURES_DETOURS_LINUX_PLANNER_H

#include "common/plan.h"
#include "runtime/record/recording.h"

/* As luge_detours_set_live_planner(). */
void luge_planner_set_live(int channel);

/* Whether the recording has a command to ask. */
bool luge_planner_serves(const struct luge_recording *recording);

/* Returns a plan that is mapped for the file's image, or NULL, of which either the command or a
 * warning tells. `name` is the one that the image was chosen by. */
struct luge_plan *luge_planner_fetch(struct luge_recording *recording,
				     const struct luge_image_file *file, const char *name);

/* Tells the command of an image that has its plan from before, for the summary. */
void luge_planner_mention(const struct luge_recording *recording,
			  const struct luge_image_file *file, const char *name);

/* Has the command of a live recording stop the process, and write the patches that are wanted. */
void luge_planner_have_written(struct luge_recording *recording, const struct luge_plan *plan);

#endif
