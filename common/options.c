/* The table of options, and what each one's value means. */
#include "common/options.h"

#include "common/capture.h"
#include "common/typography.h"
#include "common/units.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DEFAULT_MAX_SIZE (4ULL << 30)
#define DEFAULT_RING (1ULL << 20)
#define LEAST_SIZE (64ULL << 10)
#define LARGEST_RING (1ULL << 30)

enum { FINEST_RESOLUTION_NS = 10 * 1000, COARSEST_RESOLUTION_NS = 10 * 1000 * 1000 };

const struct luge_option luge_option_table[LUGE_OPTION_COUNT] = {
	[LUGE_OPTION_OUTPUT] = { "output", 'o', "FILE",
				 "the trace file (" LUGE_DEFAULT_OUTPUT
				 "); %p is the pid, %h the host" },
	[LUGE_OPTION_ONLY] = { "only", 0, "GLOB", "trace only these functions; repeatable" },
	[LUGE_OPTION_SKIP] = { "skip", 0, "GLOB", "leave these functions unpatched; repeatable" },
	[LUGE_OPTION_MAX_SIZE] = { "max_size", 0, "SIZE",
				   "the limit on the file (4G); a ring then reuses its room" },
	[LUGE_OPTION_RING] = { "ring", 0, "SIZE",
			       "keep only this much of each thread's latest events" },
	[LUGE_OPTION_WHEN] = { "when", 0, "'FUNC>TIME'",
			       "keep the ring's history around each slower call" },
	[LUGE_OPTION_BUDGET] = { "budget", 0, "PERCENT",
				 "spend less on tiny, hot functions to cost at most this" },
	[LUGE_OPTION_RESOLUTION] = { "resolution", 0, "TIME",
				     "store every call, but read the clock only this often" },
	[LUGE_OPTION_PROFILE] = { "profile", 0, NULL, "keep a call tree in place of events" },
	[LUGE_OPTION_CONTROL] = { "control", 0, NULL,
				  "accept 'luge record -p' and 'luge snap' from this user" },
	[LUGE_OPTION_ALLOC] = { "alloc", 0, NULL, "record heap allocations too" },
	[LUGE_OPTION_WAITS] = { "waits", 0, NULL, "tell waiting from running; on unless =0" },
	[LUGE_OPTION_LIBC] = { "libc", 0, NULL, "trace the C library's calls that can block" },
	[LUGE_OPTION_CAPTURE] = { "capture", 0, "'FUNC:VALUE,...'",
				  "keep these arguments, or return; repeatable" },
	[LUGE_OPTION_RUN] = { "run", 0, "ID.KEY", NULL },
	[LUGE_OPTION_SLEDS_ONLY] = { "sleds_only", 0, NULL, NULL },
	[LUGE_OPTION_MODULE] = { "module", 0, "GLOB", NULL },
};

void luge_options_init(struct luge_options *options)
{
	memset(options, 0, offsetof(struct luge_options, patterns));
	options->max_size = DEFAULT_MAX_SIZE;
	options->waits = true;
	options->pool_used = 1;
}

uint32_t luge_options_count(const struct luge_options *options, enum luge_option_id option)
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < options->pattern_count; i++)
		count += options->patterns[i].option == option;
	return count;
}

/* Returns the copy's place in the pool, or 0 if there is no room. */
static uint32_t keep_text(struct luge_options *options, const char *text, size_t size)
{
	const uint32_t place = options->pool_used;

	if (size >= sizeof options->pool - place)
		return 0;
	memcpy(options->pool + place, text, size);
	options->pool[place + size] = '\0';
	options->pool_used += (uint32_t)size + 1;
	return place;
}

/* The setters return NULL, or what the value should have been. */

static const char *add_pattern(struct luge_options *options, enum luge_option_id id,
			       const char *glob, size_t size, uint64_t ns)
{
	const uint32_t place = keep_text(options, glob, size);

	if (!place || options->pattern_count == LUGE_MAX_PATTERNS)
		return "fewer or shorter globs (512, and 32K in all)";
	options->patterns[options->pattern_count++] =
		(struct luge_pattern){ .option = id, .glob = place, .slower_than_ns = ns };
	return NULL;
}

static const char *add_trigger(struct luge_options *options, const char *value)
{
	const char *sign = strrchr(value, '>');
	const size_t size = sign ? luge_trimmed_size(value, (size_t)(sign - value)) : 0;
	uint64_t ns = 0;

	if (!size || !luge_parse_time(sign + 1, &ns))
		return "a function and a time, such as 'handle>10ms' (quote it in a shell)";
	if (luge_options_count(options, LUGE_OPTION_WHEN) == LUGE_MAX_TRIGGERS)
		return "at most 7 triggers";
	return add_pattern(options, LUGE_OPTION_WHEN, value, size, ns);
}

static const char *add_capture(struct luge_options *options, const char *text)
{
	struct luge_capture_reader reader = { 0 };
	struct luge_capture_value value;
	struct luge_text function;
	uint64_t address;
	uint32_t count = options->value_count;

	if (!luge_capture_split(text, &function, &address, &reader.rest))
		return "a function and its values, such as 'lookup:arg1/s,return'";

	const uint32_t values = keep_text(options, reader.rest, strlen(reader.rest));

	luge_capture_find_floats(&reader);
	for (struct luge_text each; (each = luge_capture_next(&reader)).size; count++) {
		const char *advice =
			luge_capture_advice(luge_capture_parse(each, reader.floats, &value));

		if (advice)
			return advice;
	}
	if (!values || count > LUGE_MAX_VALUES ||
	    luge_options_count(options, LUGE_OPTION_CAPTURE) == LUGE_MAX_CAPTURES)
		return "at most 64 captures, with 256 values and 32K in all";

	const char *wanted =
		add_pattern(options, LUGE_OPTION_CAPTURE, function.start, function.size, 0);

	if (!wanted) {
		options->patterns[options->pattern_count - 1].address = address;
		options->patterns[options->pattern_count - 1].values = values;
		options->value_count = count;
	}
	return wanted;
}

static const char *set_size(uint64_t *size, const char *value, uint64_t largest, const char *wanted)
{
	uint64_t bytes = 0;

	if (!luge_parse_size(value, &bytes) || bytes < LEAST_SIZE || bytes > largest)
		return wanted;
	*size = bytes;
	return NULL;
}

static const char *set_budget(struct luge_options *options, const char *value)
{
	uint64_t millionths = 0;

	if (!luge_parse_percent(value, &millionths) || !millionths || millionths > 1000000)
		return "a percentage above 0 and up to 100, such as 5%";
	options->budget = millionths;
	return NULL;
}

static const char *set_resolution(struct luge_options *options, const char *value)
{
	uint64_t ns = 0;

	if (!luge_parse_time(value, &ns) || ns < FINEST_RESOLUTION_NS ||
	    ns > COARSEST_RESOLUTION_NS)
		return "a time from 10us to 10ms, such as 100us";
	options->resolution_ns = (uint32_t)ns;
	return NULL;
}

static const char *set_switch(bool *option, const char *value)
{
	bool on = true;

	if (value && !luge_parse_switch(value, &on))
		return "true or false (or 1, 0, yes, no, on, off)";
	*option = on;
	return NULL;
}

static const char *set_run(struct luge_options *options, const char *value)
{
	char *rest;
	const uint64_t id = strtoull(value, &rest, 16);

	if (*rest != '.')
		return "what luge itself put there";
	options->run_id = id;
	options->run_key = strtoull(rest + 1, NULL, 16);
	return NULL;
}

static const char *set_value(struct luge_options *options, enum luge_option_id id,
			     const char *value)
{
	switch (id) {
	case LUGE_OPTION_OUTPUT:
		options->output = keep_text(options, value, strlen(value));
		return options->output ? NULL : "a shorter path";
	case LUGE_OPTION_ONLY:
	case LUGE_OPTION_SKIP:
	case LUGE_OPTION_MODULE:
		return add_pattern(options, id, value, strlen(value), 0);
	case LUGE_OPTION_MAX_SIZE:
		return set_size(&options->max_size, value, INT64_MAX,
				"a size of 64K or more, such as 500M or 4G");
	case LUGE_OPTION_RING:
		return set_size(&options->ring, value, LARGEST_RING,
				"a size from 64K to 1G, such as 8M");
	case LUGE_OPTION_WHEN:
		return add_trigger(options, value);
	case LUGE_OPTION_CAPTURE:
		return add_capture(options, value);
	case LUGE_OPTION_BUDGET:
		return set_budget(options, value);
	case LUGE_OPTION_RESOLUTION:
		return set_resolution(options, value);
	default:
		return set_run(options, value);
	}
}

static bool *switch_of(struct luge_options *options, enum luge_option_id id)
{
	switch (id) {
	case LUGE_OPTION_PROFILE:
		return &options->profile;
	case LUGE_OPTION_CONTROL:
		return &options->control;
	case LUGE_OPTION_ALLOC:
		return &options->alloc;
	case LUGE_OPTION_WAITS:
		return &options->waits;
	case LUGE_OPTION_LIBC:
		return &options->libc;
	default:
		return &options->sleds_only;
	}
}

static bool has_comma_in_number(const char *value)
{
	const char *comma = strrchr(value, ',');

	return comma && comma > value && luge_is_digit(comma[-1]) && luge_is_digit(comma[1]);
}

bool luge_options_set(struct luge_options *options, enum luge_option_id id, const char *value,
		      char problem[LUGE_PROBLEM_SIZE])
{
	const struct luge_option *option = &luge_option_table[id];

	if (option->value && (!value || !*value)) {
		snprintf(problem, LUGE_PROBLEM_SIZE, "%s needs a value: %s=%s", option->name,
			 option->name, option->value);
		return false;
	}

	const char *wanted = option->value ? set_value(options, id, value)
					   : set_switch(switch_of(options, id), value);

	if (wanted)
		snprintf(problem, LUGE_PROBLEM_SIZE, "bad value '%.80s' for %s: expected %s%s",
			 value, option->name, wanted,
			 has_comma_in_number(value) ? "; a number takes a point, and no comma"
						    : "");
	return !wanted;
}

bool luge_options_finish(struct luge_options *options, char problem[LUGE_PROBLEM_SIZE])
{
	if (!options->ring && luge_options_count(options, LUGE_OPTION_WHEN))
		options->ring = DEFAULT_RING;
	if (!options->profile || !(options->ring || options->alloc || options->value_count))
		return true;

	const char *other = options->alloc ? "alloc" : "capture";

	snprintf(problem, LUGE_PROBLEM_SIZE, "profile keeps no events, so it does not go with %s",
		 options->ring ? "ring or when" : other);
	options->profile = false;
	return false;
}
