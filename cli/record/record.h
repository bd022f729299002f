/* Running a command traced, for `luge record` and `luge cargo`. */
#ifndef LUGE_CLI_RECORD_RECORD_H
#define LUGE_CLI_RECORD_RECORD_H

#include "cli/core/args.h"
#include "cli/core/words.h"
#include "common/options.h"

/* The options' flags have the ids from here on, in the order of enum luge_option_id. */
enum { RECORD_FLAG_FIRST = 1000 };

/* Filled in from the options' table before main(). */
extern struct flag record_flags[LUGE_OPTION_PUBLIC_COUNT + 1];

/* Sets the option that flag `id` stands for, and returns whether it stands for one. A bad value
 * ends the program. The value of --capture goes to `captures`, for capture.h. */
bool record_take_flag(struct luge_options *options, struct words *captures, int id,
		      const char *value);

/* For --module. A bad value ends the program. */
void record_take_module(struct luge_options *options, const char *value);

/* After the last flag. Options that do not go together end the program. */
void record_finish_flags(struct luge_options *options);

/* Runs the command with the runtime preloaded, so that it and all that it starts write to one file,
 * and prints the summary. Returns its exit status: 128+N after signal N, 127 if it was not found.
 */
int record_run(struct luge_options *options, char **command);

/* The same for a tool, such as cargo, that first builds what it runs. Processes without sleds stay
 * out of the trace, and a build that fails leaves the last trace in its place. */
int record_run_builder(struct luge_options *options, char **command);

#endif
