/* The command's side of tracing files without sleds: it answers the runtime's requests for plans,
 * and analyses each file once. */
#ifndef LUGE_CLI_RECORD_PLANNER_H
#define LUGE_CLI_RECORD_PLANNER_H

#include "cli/core/words.h"
#include "common/channel.h"
#include "common/options.h"
#include "patcher/binary/binary.h"

#include <sys/stat.h>

/* Starts zeroed but for `options`. */
struct planner {
	const struct luge_options *options;
	struct planned_file *files;
	size_t count;
	size_t capacity;
	bool is_matched[LUGE_MAX_PATTERNS];
	uint64_t answering_ns; /* for which programs have waited */
};

/* Whether a run with these options traces that file, though it has no sleds. An executable is taken
 * to start with none in its libraries. */
bool planner_takes(const struct luge_options *options, const char *path,
		   const struct luge_binary *binary);

/* Analyses those of a running process's `binaries` that it will ask about. */
void planner_prepare(struct planner *planner, const struct words *binaries);

/* Answers LUGE_MESSAGE_MEASURE_PLAN or LUGE_MESSAGE_MAKE_PLAN. `fd` stays the caller's. */
void planner_answer(struct planner *planner, int channel, const struct luge_message *request,
		    const char *text, int fd);

/* Says what became of each file that was asked about, and frees all. */
void planner_finish(struct planner *planner);

#endif
