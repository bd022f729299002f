/* The log of LLVM XRay's basic mode, with nanoseconds for ticks. Every entry has its exit, so
 * llvm-xray has no stack to guess at. */
#include "cli/core/memory.h"
#include "cli/core/message.h"
#include "cli/core/output.h"
#include "cli/export/export.h"
#include "cli/export/identities.h"
#include "common/llvm_log.h"

#include <stdlib.h>

struct log {
	FILE *out;
	const struct trace *trace;
	uint32_t *objects; /* by module: XRay's number for it */
	struct identity *identities;
	const struct identity *thread;
};

static uint32_t write_function(const struct log *log, uint32_t index, uint8_t kind, uint64_t ns)
{
	const struct trace_function *function = &log->trace->functions[index];
	const union luge_basic_record record = {
		.function = {
			.type = LUGE_BASIC_FUNCTION,
			.kind = kind,
			.packed_id = luge_llvm_pack_id(log->objects[function->module], function->number),
			.ticks = ns + 1, /* llvm-xray takes 0 for no time */
			.tid = log->thread->tid,
			.pid = log->thread->pid,
		},
	};

	if (!fwrite(&record, sizeof record, 1, log->out))
		output_check(log->out);
	return record.function.packed_id;
}

static void enter(void *context, const struct trace_call *call, size_t depth)
{
	const struct log *log = context;
	const bool has_argument = call->flags & CALL_HAS_ARGUMENT;
	const uint8_t kind = has_argument ? LUGE_LLVM_ENTRY_ARGUMENT : LUGE_LLVM_ENTRY;
	const union luge_basic_record argument = {
		.argument = {
			.type = LUGE_BASIC_ARGUMENT,
			.packed_id = write_function(log, call->function, kind, call->start_ns),
			.tid = log->thread->tid,
			.pid = log->thread->pid,
			.value = call->argument,
		},
	};

	(void)depth;
	if (has_argument)
		fwrite(&argument, sizeof argument, 1, log->out);
}

static void leave(void *log, const struct trace_call *call, size_t depth)
{
	(void)depth;
	write_function(log, call->function,
		       call->flags & CALL_TAIL ? LUGE_LLVM_TAIL : LUGE_LLVM_EXIT, call->end_ns);
}

static void write_thread(struct log *log, struct input *input, size_t thread)
{
	log->thread = &log->identities[thread];
	input_walk(input, thread,
		   &(struct trace_visitor){ .context = log, .enter = enter, .leave = leave });
}

static void note_earliest(void *context, const struct trace_call *call, size_t depth)
{
	uint64_t *earliest = context;

	(void)depth;
	if (call->start_ns < *earliest)
		*earliest = call->start_ns;
}

/* Returns thread_count if no thread has a call. */
static size_t earliest_thread(struct input *input)
{
	const struct trace *trace = input->trace;
	size_t first = trace->thread_count;
	uint64_t earliest = UINT64_MAX;
	const struct trace_visitor visitor = { .context = &earliest, .enter = note_earliest };

	input->has_shown_coarse |= (trace->files->flags & LUGE_FILE_COARSE) != 0;
	for (size_t thread = 0; thread < trace->thread_count; thread++) {
		const uint64_t before = earliest;

		input_walk(input, thread, &visitor);
		if (earliest < before)
			first = thread;
	}
	return first;
}

static uint32_t *number_objects(const struct trace *trace)
{
	uint32_t *objects = allocate(trace->module_count, sizeof *objects);
	uint32_t count = 0;

	for (size_t at = 0; at < trace->module_count; at++)
		if (*trace->modules[at].name)
			objects[at] = count++ % LUGE_LLVM_OBJECTS;
	if (count > LUGE_LLVM_OBJECTS)
		remark("XRay's ids tell apart only %d modules; later ones share their numbers",
		       LUGE_LLVM_OBJECTS);
	return objects;
}

bool export_xray(FILE *out, struct input *input)
{
	const struct trace *trace = input->trace;
	const struct luge_llvm_header header = luge_llvm_header(LUGE_LLVM_BASIC, 1000000000);
	/* `llvm-xray account` refuses a record that is older than the first in the file. */
	const size_t first = earliest_thread(input);

	if (first == trace->thread_count)
		return false;

	struct log log = { .out = out,
			   .trace = trace,
			   .objects = number_objects(trace),
			   .identities = identities_assign(input) };

	fwrite(&header, sizeof header, 1, out);
	write_thread(&log, input, first);
	for (size_t thread = 0; thread < trace->thread_count; thread++)
		if (thread != first)
			write_thread(&log, input, thread);
	identities_free(log.identities, trace);
	free(log.objects);
	return true;
}
