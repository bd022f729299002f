/* The options of a recording. One table drives LUGE_OPTIONS, luge_start(), the flags of
 * `luge record` and its --help. Nothing here allocates. */
#ifndef LUGE_COMMON_OPTIONS_H
#define LUGE_COMMON_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LUGE_DEFAULT_OUTPUT "luge.trace"

enum luge_option_id {
	LUGE_OPTION_OUTPUT,
	LUGE_OPTION_ONLY,
	LUGE_OPTION_SKIP,
	LUGE_OPTION_MAX_SIZE,
	LUGE_OPTION_RING,
	LUGE_OPTION_WHEN,
	LUGE_OPTION_BUDGET,
	LUGE_OPTION_RESOLUTION,
	LUGE_OPTION_PROFILE,
	LUGE_OPTION_CONTROL,
	LUGE_OPTION_ALLOC,
	LUGE_OPTION_WAITS,
	LUGE_OPTION_LIBC,
	LUGE_OPTION_CAPTURE,
	/* Not for people: it tells a process that `output` exists, and is its run's to join. */
	LUGE_OPTION_RUN,
	/* Nor this: a process that starts without sleds, such as a compiler, stays out of it. */
	LUGE_OPTION_SLEDS_ONLY,
	/* Nor this, which needs the command: the files of `luge record --module`. */
	LUGE_OPTION_MODULE,
	LUGE_OPTION_COUNT,
};

enum { LUGE_OPTION_PUBLIC_COUNT = LUGE_OPTION_RUN };

struct luge_option {
	const char *name;
	char letter;
	const char *value; /* what --help calls it; NULL for a switch */
	const char *help;
};

extern const struct luge_option luge_option_table[LUGE_OPTION_COUNT];

enum {
	LUGE_MAX_PATTERNS = 512,
	LUGE_MAX_TRIGGERS = 7,
	LUGE_OPTIONS_POOL = 32768,
	LUGE_OPTIONS_TEXT = 2 * LUGE_OPTIONS_POOL, /* room for luge_options_format() */
	LUGE_PROBLEM_SIZE = 256,
};

struct luge_pattern {
	enum luge_option_id option; /* only, skip, when, capture or module */
	uint32_t glob;              /* in the pool */
	uint64_t slower_than_ns;
	/* Of a capture. */
	uint64_t address; /* as linked, of the one function that it is for; 0 for any */
	uint32_t values;  /* in the pool */
};

struct luge_options {
	uint32_t output; /* in the pool; 0 if none was named */
	uint64_t max_size;
	uint64_t ring;
	uint64_t budget; /* in millionths */
	uint32_t resolution_ns;
	bool profile;
	bool control;
	bool alloc;
	bool waits;
	bool libc;
	uint32_t value_count; /* in all captures */
	bool sleds_only;
	uint64_t run_id;
	uint64_t run_key; /* if not 0, `luge record` lends the open file to whoever shows this */
	uint32_t pattern_count;
	uint32_t pool_used;
	struct luge_pattern patterns[LUGE_MAX_PATTERNS];
	char pool[LUGE_OPTIONS_POOL];
};

void luge_options_init(struct luge_options *options);

/* These three return false, and describe the problem, for what they had to ignore. */

/* `value` is NULL where none was given. */
bool luge_options_set(struct luge_options *options, enum luge_option_id id, const char *value,
		      char problem[LUGE_PROBLEM_SIZE]);

/* luge_options_read(), with all its problems in one text. */
bool luge_options_parse(struct luge_options *options, const char *text,
			char problem[LUGE_PROBLEM_SIZE]);

/* Settles what one option means for another. */
bool luge_options_finish(struct luge_options *options, char problem[LUGE_PROBLEM_SIZE]);

enum luge_options_verdict {
	LUGE_OPTIONS_GOOD,
	LUGE_OPTIONS_FLAWED,
	LUGE_OPTIONS_LACK_LIMIT, /* what was ignored may have been meant to keep the cost down */
};

typedef void luge_problem_handler(const char *item, const char *problem, void *context);

/* Reads `name=value` items as people type them, hands over each that it must ignore, and
 * finishes. */
enum luge_options_verdict luge_options_read(struct luge_options *options, const char *text,
					    luge_problem_handler *handle, void *context);

/* The size of what `text` starts with if that can separate two items, or else 0. */
size_t luge_options_separator_size(const char *text);

/* Whether a path or a glob seems to have swallowed another option, as "a.luge,ring=8M" has. */
bool luge_options_value_holds_option(const char *value);

/* Writes text that parses to the same options, or to those that a person set. Returns false if it
 * did not fit. */
bool luge_options_format(const struct luge_options *options, bool with_run, char *text,
			 size_t size);

/* The same for the captures alone. */
bool luge_options_format_captures(const struct luge_options *options, char *text, size_t size);

static inline const char *luge_options_output(const struct luge_options *options)
{
	return options->output ? options->pool + options->output : LUGE_DEFAULT_OUTPUT;
}

/* How many patterns `option` was given. */
uint32_t luge_options_count(const struct luge_options *options, enum luge_option_id option);

#endif
