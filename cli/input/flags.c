#include "cli/input/flags.h"

#include "cli/core/message.h"
#include "common/units.h"

#include <stdlib.h>
#include <strings.h>

enum { FROM = 1000, TO, THREAD, PROCESS, FUNCTION, MIN_DURATION, BINARY, TICK_RATE };

const struct flag input_flags[] = {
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

static uint64_t read_time(const char *flag, const char *value)
{
	uint64_t ns;

	if (!luge_parse_time(value, &ns))
		fail_usage("--%s needs a time such as 500us or 1.5s, not '%s'", flag, value);
	return ns;
}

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
	struct selection *selection = &input->selection;

	switch (id) {
	case ARG_OPERAND:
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
		selection->from_ns = read_time("from", value);
		break;
	case TO:
		selection->to_ns = read_time("to", value);
		break;
	case MIN_DURATION:
		selection->min_duration_ns = read_time("min-duration", value);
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
	if ((id == TO || selection->to_ns) && selection->to_ns <= selection->from_ns)
		fail_usage("--to must be later than --from");
	return true;
}
