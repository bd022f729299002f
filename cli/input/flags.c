#include "cli/input/flags.h"

#include "cli/core/message.h"
#include "cli/store/address.h"

#include <stdlib.h>
#include <strings.h>

enum { FROM = 1000, TO, THREAD, PROCESS, FUNCTION, MIN_DURATION, BINARY, TICK_RATE, STORE, LABEL };

const struct flag input_flags[] = {
	{ .id = STORE,
	  .name = "store",
	  .value = "URL",
	  .help = "read what 'luge push' sent; TIME is then a date, or an age" },
	{ .id = LABEL,
	  .name = "label",
	  .value = "NAME=VALUE",
	  .help = "only the store's runs with this label; repeatable" },
	{ .id = FROM,
	  .name = "from",
	  .value = "TIME",
	  .help = "leave out what came before this time in the trace" },
	{ .id = TO, .name = "to", .value = "TIME", .help = "leave out what came after it" },
	{ .id = THREAD,
	  .name = "thread",
	  .value = "ID|GLOB",
	  .help = "only these threads; repeatable" },
	{ .id = PROCESS,
	  .name = "process",
	  .value = "PID|GLOB",
	  .help = "only these processes; repeatable" },
	{ .id = FUNCTION,
	  .name = "function",
	  .value = "GLOB",
	  .help = "only these functions and what they call; repeatable" },
	{ .id = MIN_DURATION,
	  .name = "min-duration",
	  .value = "TIME",
	  .help = "give the time of shorter calls to their callers" },
	{ .id = BINARY,
	  .name = "binary",
	  .value = "PATH",
	  .help = "names for an LLVM XRay log or a stripped program" },
	{ .id = TICK_RATE,
	  .name = "tick-rate",
	  .value = "MHZ",
	  .help = "the counter's rate, for a log of xray-profiling" },
	{ 0 },
};

static uint64_t read_rate(const char *value)
{
	char *unit;
	const double number = strtod(value, &unit);

	unit += *unit == ' ';

	const bool is_giga = !strcasecmp(unit, "GHz");
	const double megahertz = is_giga ? 1000 * number : number;

	if ((*unit && !is_giga && strcasecmp(unit, "MHz") != 0) ||
	    !(megahertz >= 1 && megahertz <= 100000))
		fail_usage("--tick-rate needs a rate from 1MHz to 100GHz, such as 2400 or 2.4GHz, "
			   "not '%s'",
			   value);
	return (uint64_t)(megahertz * 1e6 + 0.5);
}

bool input_take_flag(struct input *input, int id, const char *value)
{
	switch (id) {
	case STORE:
		input->stored.url = value;
		break;
	case LABEL:
		label_set_add(&input->stored.selection.labels, value);
		break;
	case ARG_OPERAND:
		if (address_is_meant(value))
			fail_usage("a store's URL goes after --store");
		words_add(&input->files, value);
		break;
	case THREAD:
		words_add(&input->threads, value);
		break;
	case PROCESS:
		words_add(&input->processes, value);
		break;
	case FUNCTION:
		words_add(&input->functions, value);
		break;
	case FROM:
		input->from = value;
		break;
	case TO:
		input->to = value;
		break;
	case MIN_DURATION:
		input->selection.min_duration_ns = input_read_time("min-duration", value);
		break;
	case BINARY:
		input->binary = value;
		break;
	case TICK_RATE:
		input->ticks_per_second = read_rate(value);
		break;
	default:
		return false;
	}
	return true;
}
