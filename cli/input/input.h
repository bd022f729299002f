/* The traces that a command reads. This is where the command meets the reader: it shows progress
 * and warnings, and every function here but input_try_open() ends the program on a failure. */
#ifndef LUGE_CLI_INPUT_INPUT_H
#define LUGE_CLI_INPUT_INPUT_H

#include "cli/core/words.h"
#include "cli/input/stored.h"
#include "reader/calls/walk.h"
#include "reader/index/lines.h"

/* Start zeroed, fill in the first part (see flags.h), then open it. The words are borrowed. */
struct input {
	struct words files; /* luge.trace if there are none */
	struct words threads;
	struct words processes;
	struct words functions;
	const char *from; /* as typed, since a store reads these two in its own way */
	const char *to;
	struct selection selection; /* opening gives it all of those */
	struct stored stored;
	const char *binary;
	uint64_t ticks_per_second;

	struct trace *trace;
	struct walker *walker;
	struct read_error error;
	bool has_shown_coarse; /* an export has had such times */
};

/* The value of a flag; 0 for NULL. */
uint64_t input_read_time(const char *flag, const char *value);

/* Prints the trace's warnings as remarks, and returns it. */
const struct trace *input_open(struct input *input);

/* For files and no flags. Prints nothing, and returns false with `input->error` set if it fails.
 * Close it either way. */
bool input_try_open(struct input *input);

void input_print_warnings(const struct input *input);

/* What reading has found damaged in that file, for the caller to free; or NULL. */
char *input_damage(const struct input *input, size_t file);

/* Remarks on any such damage. */
void input_close(struct input *input);

/* What a picture or another viewer cannot show of coarse times, for the caller to free. */
char *coarse_caveat(const struct trace *trace);

/* Returns the result of a query that was given `&input->error`, unless that failed. */
__attribute__((returns_nonnull)) void *input_check(const struct input *input, void *result);

/* For another selection than the user's. The caller destroys it. */
struct walker *input_other_walker(const struct input *input, const struct selection *selection);

struct survey {
	bool has_calls;
	uint64_t first_ns;
	uint64_t last_ns;
};

/* What another selection than the user's would hold. */
struct survey input_survey(const struct input *input, const struct selection *selection);

/* Also serves as the handler of a trap. */
__attribute__((noreturn)) void fail_with_error(const struct read_error *error);

void input_walk(struct input *input, size_t thread, const struct trace_visitor *visitor);

/* What a message calls a trace that `is_profile`. */
const char *profile_kind(const struct trace *trace);

/* Ends the program if the trace has no timeline. `what` needs one, such as "luge slowest". */
void input_require_events(const struct input *input, const char *what);

/* Remarks that `flag` can leave no waiting out, if the trace was recorded without `waits`. */
void input_expect_waits(const struct input *input, const char *flag);

/* trace_name(), trace_match() and trace_source(). */
const char *function_name(const struct trace *trace, uint32_t function);
bool function_matches(const struct trace *trace, uint32_t function, const char *glob);
struct source_line function_source(const struct trace *trace, uint32_t function);

#endif
