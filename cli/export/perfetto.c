/* Perfetto's protobuf. Each thread is a packet sequence with its own interned names and a clock on
 * which a timestamp is the time since the packet before. */
#include "cli/core/memory.h"
#include "cli/core/output.h"
#include "cli/export/deflate.h"
#include "cli/export/export.h"
#include "cli/export/identities.h"
#include "cli/export/slices.h"
#include "cli/input/values.h"
#include "common/format.h"
#include "reader/queries/heap.h"

#include <stdlib.h>
#include <string.h>

/* Field numbers, by message. */
enum { TRACE_PACKET = 1 };
enum {
	PACKET_CLOCK_SNAPSHOT = 6,
	PACKET_TIMESTAMP = 8,
	PACKET_SEQUENCE = 10,
	PACKET_EVENT = 11,
	PACKET_INTERNED = 12,
	PACKET_FLAGS = 13,
	PACKET_COMPRESSED = 50,
	PACKET_DEFAULTS = 59,
	PACKET_TRACK = 60,
};
enum { DEFAULTS_EVENT = 11, DEFAULTS_CLOCK = 58 };
enum { SNAPSHOT_CLOCK = 1, SNAPSHOT_PRIMARY = 2 };
enum { CLOCK_ID = 1, CLOCK_TIMESTAMP = 2, CLOCK_IS_INCREMENTAL = 3 };
enum {
	TRACK_UUID = 1,
	TRACK_NAME = 2,
	TRACK_PROCESS = 3,
	TRACK_THREAD = 4,
	TRACK_PARENT = 5,
	TRACK_COUNTER = 8,
};
enum { PROCESS_PID = 1, PROCESS_COMMAND = 2, PROCESS_NAME = 6 };
enum { THREAD_PID = 1, THREAD_TID = 2, THREAD_NAME = 5 };
enum { COUNTER_UNIT = 3 };
enum {
	EVENT_ANNOTATION = 4,
	EVENT_TYPE = 9,
	EVENT_NAME_ID = 10,
	EVENT_TRACK = 11,
	EVENT_CATEGORY = 22,
	EVENT_NAME = 23,
	EVENT_COUNTER_VALUE = 30,
};
enum {
	ANNOTATION_BOOL = 2,
	ANNOTATION_UINT = 3,
	ANNOTATION_INT = 4,
	ANNOTATION_DOUBLE = 5,
	ANNOTATION_TEXT = 6,
	ANNOTATION_NAME = 10
};
enum { INTERNED_EVENT_NAME = 2 };
enum { NAME_ID = 1, NAME_TEXT = 2 };

/* Values of fields. */
enum { STATE_CLEARED = 1, STATE_NEEDED = 2 };
enum { BOOT_CLOCK = 6, DELTA_CLOCK = 64 };
enum event_type { SLICE_BEGIN = 1, SLICE_END = 2, INSTANT = 3, COUNTER = 4 };
enum { UNIT_BYTES = 3 };

/* Perfetto wants a packet of compressed packets to stay under 512 KB. */
enum { BATCH_SIZE = 256 * 1024, MOST_ARGUMENTS = 256 };

struct interned {
	uint32_t sequence; /* the last one that defined it */
	uint32_t id;       /* in order of first use, which keeps varints short */
};

struct perfetto {
	FILE *out;
	struct labels labels;
	struct buffer packets;
	struct buffer compressed;
	struct interned *names; /* by label */
	uint32_t name_count;
	uint32_t sequence;
	uint64_t now;
	struct identity *identities;
	const struct identity *unannounced; /* the current thread, until its first event */
	const struct identity *thread;
	bool has_waits;                 /* its file has */
	bool has_states;                /* it has a track for them */
	bool is_running;                /* a slice there says so, and is open */
	const struct identity *counted; /* a thread of the process whose heap is being written */
};

struct open_event {
	size_t packet;
	size_t event;
};

/* Tracks go by pids and tids, so that a process stays one across exec. */
static uint64_t process_track(uint32_t pid)
{
	return (uint64_t)pid << 2 | 1;
}

static uint64_t heap_track(uint32_t pid)
{
	return (uint64_t)pid << 2 | 2;
}

static uint64_t thread_track(const struct identity *thread)
{
	return ((uint64_t)thread->pid << 32 | thread->tid) << 2 | 3;
}

static uint64_t state_track(const struct identity *thread)
{
	return thread_track(thread) - 3;
}

static void flush(struct perfetto *perfetto)
{
	struct buffer *compressed = &perfetto->compressed;
	const struct buffer *written = &perfetto->packets;

	if (!written->size)
		return;

	const size_t packet = open_field(compressed, TRACE_PACKET);
	const size_t payload = open_field(compressed, PACKET_COMPRESSED);

	if (buffer_deflate(compressed, written, WRAP_ZLIB)) {
		close_field(compressed, payload);
		close_field(compressed, packet);
		written = compressed;
	}
	fwrite(written->bytes, 1, written->size, perfetto->out);
	output_check(perfetto->out);
	perfetto->packets.size = compressed->size = 0;
}

static size_t open_packet(struct perfetto *perfetto)
{
	if (perfetto->packets.size >= BATCH_SIZE)
		flush(perfetto);

	const size_t packet = open_field(&perfetto->packets, TRACE_PACKET);

	put_number(&perfetto->packets, PACKET_SEQUENCE, perfetto->sequence);
	return packet;
}

static void put_clock(struct buffer *out, unsigned id)
{
	const size_t clock = open_field(out, SNAPSHOT_CLOCK);

	put_number(out, CLOCK_ID, id);
	put_number(out, CLOCK_TIMESTAMP, 0);
	put_number(out, CLOCK_IS_INCREMENTAL, id == DELTA_CLOCK);
	close_field(out, clock);
}

/* The events that follow go on `track`. */
static void start_sequence(struct perfetto *perfetto, uint64_t track)
{
	struct buffer *out = &perfetto->packets;

	perfetto->sequence++;
	perfetto->now = 0;
	perfetto->name_count = 0;

	const size_t packet = open_packet(perfetto);
	const size_t defaults = open_field(out, PACKET_DEFAULTS);
	const size_t event = open_field(out, DEFAULTS_EVENT);

	put_number(out, EVENT_TRACK, track);
	close_field(out, event);
	put_number(out, DEFAULTS_CLOCK, DELTA_CLOCK);
	close_field(out, defaults);
	put_number(out, PACKET_FLAGS, STATE_CLEARED);

	const size_t snapshot = open_field(out, PACKET_CLOCK_SNAPSHOT);

	put_clock(out, BOOT_CLOCK);
	put_clock(out, DELTA_CLOCK);
	put_number(out, SNAPSHOT_PRIMARY, BOOT_CLOCK);
	close_field(out, snapshot);
	close_field(out, packet);
}

/* Describes a track. `descriptor` holds the message for field `kind`, and is freed. */
static void describe_track(struct perfetto *perfetto, uint64_t uuid, unsigned kind,
			   struct buffer *descriptor, uint32_t pid)
{
	struct buffer *out = &perfetto->packets;
	const size_t packet = open_packet(perfetto);
	const size_t track = open_field(out, PACKET_TRACK);

	put_number(out, TRACK_UUID, uuid);
	put_bytes(out, kind, descriptor->bytes, descriptor->size);
	if (kind == TRACK_COUNTER) {
		put_number(out, TRACK_PARENT, process_track(pid));
		put_text(out, TRACK_NAME, "heap");
	}
	close_field(out, track);
	close_field(out, packet);
	buffer_free(descriptor);
}

static void describe_process(struct perfetto *perfetto, const struct identity *thread)
{
	const struct trace_process *process = &perfetto->labels.trace->processes[thread->process];
	const uint32_t pid = thread->pid;
	struct buffer descriptor = { 0 };

	put_number(&descriptor, PROCESS_PID, pid);
	put_text(&descriptor, PROCESS_NAME, thread->process_name);
	for (size_t at = 0; at < process->argument_count && at < MOST_ARGUMENTS; at++)
		put_text(&descriptor, PROCESS_COMMAND, process->arguments[at]);
	describe_track(perfetto, process_track(pid), TRACK_PROCESS, &descriptor, pid);
}

static void announce_thread(struct perfetto *perfetto)
{
	const struct identity *thread = perfetto->unannounced;
	struct buffer descriptor = { 0 };

	perfetto->unannounced = NULL;
	start_sequence(perfetto, thread_track(thread));
	describe_process(perfetto, thread);
	put_number(&descriptor, THREAD_PID, thread->pid);
	put_number(&descriptor, THREAD_TID, thread->tid);
	put_text(&descriptor, THREAD_NAME, thread->thread_name);
	describe_track(perfetto, thread_track(thread), TRACK_THREAD, &descriptor, thread->pid);
}

static struct open_event open_event(struct perfetto *perfetto, enum event_type type, uint64_t ns)
{
	struct buffer *out = &perfetto->packets;
	struct open_event opened;

	if (perfetto->unannounced)
		announce_thread(perfetto);

	const uint64_t delta = ns > perfetto->now ? ns - perfetto->now : 0;

	perfetto->now += delta;
	opened.packet = open_packet(perfetto);
	put_number(out, PACKET_FLAGS, STATE_NEEDED);
	put_number(out, PACKET_TIMESTAMP, delta);
	opened.event = open_field(out, PACKET_EVENT);
	put_number(out, EVENT_TYPE, type);
	return opened;
}

static void close_event(struct buffer *out, struct open_event opened)
{
	close_field(out, opened.event);
	close_field(out, opened.packet);
}

static void annotate(struct buffer *out, const char *name, unsigned field, uint64_t value)
{
	const size_t annotation = open_field(out, EVENT_ANNOTATION);

	put_text(out, ANNOTATION_NAME, name);
	put_number(out, field, value);
	close_field(out, annotation);
}

static void annotate_value(struct perfetto *perfetto, const struct trace_point *value)
{
	struct buffer *out = &perfetto->packets;
	const size_t annotation = open_field(out, EVENT_ANNOTATION);

	put_visible(out, ANNOTATION_NAME, value->bytes, value->label_size);
	if (value->value_kind == LUGE_VALUE_SIGNED) {
		put_number(out, ANNOTATION_INT, value->value);
	} else if (value->value_kind == LUGE_VALUE_UNSIGNED) {
		put_number(out, ANNOTATION_UINT, value->value);
	} else if (value->value_kind == LUGE_VALUE_FLOAT) {
		put_fixed(out, ANNOTATION_DOUBLE, value->value);
	} else {
		char *text = value_text(perfetto->labels.trace, value);

		put_bytes(out, ANNOTATION_TEXT, text, strlen(text));
		free(text);
	}
	close_field(out, annotation);
}

/* Perfetto's own table of states wants to know the CPU, so they are slices on a track of their own,
 * under the thread's. A NULL name ends one. */
static void put_state(struct perfetto *perfetto, const char *name, uint64_t ns)
{
	struct buffer *out = &perfetto->packets;

	if (perfetto->unannounced)
		announce_thread(perfetto);
	if (!perfetto->has_states) {
		const size_t packet = open_packet(perfetto);
		const size_t track = open_field(out, PACKET_TRACK);

		put_number(out, TRACK_UUID, state_track(perfetto->thread));
		put_number(out, TRACK_PARENT, thread_track(perfetto->thread));
		put_text(out, TRACK_NAME, "state");
		close_field(out, track);
		close_field(out, packet);
		perfetto->has_states = true;
	}

	const struct open_event opened = open_event(perfetto, name ? SLICE_BEGIN : SLICE_END, ns);

	put_number(out, EVENT_TRACK, state_track(perfetto->thread));
	if (name) {
		put_text(out, EVENT_CATEGORY, "state");
		put_text(out, EVENT_NAME, name);
	}
	close_event(out, opened);
}

static void set_running(struct perfetto *perfetto, bool is_running, uint64_t ns)
{
	if (perfetto->has_waits && perfetto->is_running != is_running)
		put_state(perfetto, is_running ? "Running" : NULL, ns);
	perfetto->is_running = is_running;
}

static void add_wait(void *context, const struct trace_point *point)
{
	struct perfetto *perfetto = context;
	const bool was_running = perfetto->is_running;

	set_running(perfetto, false, point->ns);
	put_state(perfetto, point->kind == POINT_BLOCKED ? "Blocked" : "Preempted", point->ns);
	put_state(perfetto, NULL, point->ns + point->value);
	set_running(perfetto, was_running, point->ns + point->value);
}

static void begin_slice(void *context, const struct trace_call *call, size_t depth)
{
	struct perfetto *perfetto = context;
	struct buffer *out = &perfetto->packets;

	set_running(perfetto, true, call->start_ns);

	const struct open_event opened = open_event(perfetto, SLICE_BEGIN, call->start_ns);
	struct interned *name = &perfetto->names[call->function];
	const bool is_new = name->sequence != perfetto->sequence;

	(void)depth;
	if (is_new)
		*name = (struct interned){ perfetto->sequence, ++perfetto->name_count };
	put_number(out, EVENT_NAME_ID, name->id);
	if (call->flags & CALL_HAS_ARGUMENT)
		annotate(out, "argument", ANNOTATION_UINT, call->argument);
	if (!call_is_counted(call))
		annotate(out, "continued", ANNOTATION_BOOL, true);
	close_field(out, opened.event);
	if (is_new) {
		const size_t interned = open_field(out, PACKET_INTERNED);
		const size_t entry = open_field(out, INTERNED_EVENT_NAME);

		put_number(out, NAME_ID, name->id);
		put_text(out, NAME_TEXT, label_text(&perfetto->labels, call->function));
		close_field(out, entry);
		close_field(out, interned);
	}
	close_field(out, opened.packet);
}

static void end_slice(void *context, const struct trace_call *call, size_t depth,
		      const struct call_values *values)
{
	struct perfetto *perfetto = context;
	const struct open_event opened = open_event(perfetto, SLICE_END, call->end_ns);

	(void)depth;
	for (size_t at = 0; at < values->count; at++)
		annotate_value(perfetto, &values->items[at]);
	if (call_is_unfinished(call))
		annotate(&perfetto->packets, "unfinished", ANNOTATION_BOOL, true);
	if (call->flags & CALL_COARSE)
		annotate(&perfetto->packets, "coarse", ANNOTATION_BOOL, true);
	close_event(&perfetto->packets, opened);
}

static void add_instant(void *context, const struct trace_point *point)
{
	struct perfetto *perfetto = context;
	struct buffer *out = &perfetto->packets;
	if (point->kind == POINT_GAP)
		set_running(perfetto, false, point->ns);

	const struct open_event opened = open_event(perfetto, INSTANT, point->ns);

	put_text(out, EVENT_CATEGORY, instant_category(point));
	put_visible(out, EVENT_NAME, point->bytes, point->size);
	if (point->kind == POINT_TYPED)
		annotate(out, "type", ANNOTATION_UINT, point->value);
	close_event(out, opened);
}

static void count_heap(void *context, size_t process, uint64_t ns, uint64_t bytes)
{
	struct perfetto *perfetto = context;

	if (!perfetto->counted || perfetto->counted->process != process) {
		const struct identity *thread =
			identity_of_process(perfetto->identities, perfetto->labels.trace, process);
		const uint64_t track = heap_track(thread->pid);
		struct buffer descriptor = { 0 };

		perfetto->counted = thread;
		start_sequence(perfetto, track);
		describe_process(perfetto, thread);
		put_number(&descriptor, COUNTER_UNIT, UNIT_BYTES);
		describe_track(perfetto, track, TRACK_COUNTER, &descriptor, thread->pid);
	}

	const struct open_event opened = open_event(perfetto, COUNTER, ns);

	put_number(&perfetto->packets, EVENT_TRACK, heap_track(perfetto->counted->pid));
	put_number(&perfetto->packets, EVENT_COUNTER_VALUE, bytes);
	close_event(&perfetto->packets, opened);
}

bool export_perfetto(FILE *out, struct input *input)
{
	const struct trace *trace = input->trace;
	struct perfetto perfetto = { .out = out,
				     .labels = { .trace = trace },
				     .identities = identities_assign(input),
				     .names =
					     allocate(label_count(trace), sizeof *perfetto.names) };
	const struct slice_visitor visitor = { &perfetto, out,         begin_slice,
					       end_slice, add_instant, add_wait };

	for (size_t thread = 0; thread < trace->thread_count; thread++) {
		perfetto.thread = perfetto.unannounced = &perfetto.identities[thread];
		perfetto.has_waits = thread_file(trace, thread)->flags & LUGE_FILE_WAITS;
		perfetto.has_states = false;
		slices_walk(input, thread, &visitor);
		set_running(&perfetto, false, perfetto.now);
	}
	perfetto.unannounced = NULL;
	if (trace->has_allocations) {
		const struct heap_watcher watcher = { &perfetto, count_heap };

		heap_free(input_check(input, heap_build(input->walker, &watcher, &input->error)));
	}
	flush(&perfetto);
	buffer_free(&perfetto.packets);
	buffer_free(&perfetto.compressed);
	labels_free(&perfetto.labels);
	identities_free(perfetto.identities, trace);
	free(perfetto.names);
	return perfetto.sequence;
}
