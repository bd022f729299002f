/* What the parts of the reading library share, and commands do not see. */
#ifndef LUGE_CLI_TRACE_PRIVATE_H
#define LUGE_CLI_TRACE_PRIVATE_H

#include "cli/core/index.h"
#include "cli/core/order.h"
#include "cli/trace/trace.h"
#include "common/format.h"

#include <stdio.h>

/* No time is later, so that sums and differences of times cannot overflow. */
#define LATEST_NS (UINT64_C(1) << 60)

struct file_data {
	FILE *stream; /* only its descriptor is read */
	int descriptor;
	uint64_t start_ticks;
	uint64_t tick_length; /* in 2^-32 ns */
	uint64_t most_ticks;  /* as many as fit in LATEST_NS */
	uint64_t since_ns;
};

/* A module as one process loaded it. */
struct id_range {
	uint32_t first_id;
	uint32_t module;
};

struct function_switch {
	uint64_t time; /* in ticks while the file is scanned, then in ns */
	uint32_t id;
	uint32_t state; /* enum luge_switch_state */
};

struct process_data {
	uint32_t forked_from; /* an index into trace.processes plus one, or 0 */
	uint32_t inherited_ids;
	struct id_range *ranges;
	size_t range_count;
	size_t range_capacity;
	struct function_switch *switches; /* by id, then by time */
	size_t switch_count;
	size_t switch_capacity;
};

/* The records of an events chunk, or the nodes of a profile chunk. */
struct block {
	uint64_t offset;
	uint64_t sequence; /* of a profile, the number of the first node */
	uint32_t size;
	uint32_t time_high;
	uint8_t id_bits;
	bool is_live;
};

/* A call that began before a run of blocks, and ends in it. */
struct orphan {
	uint64_t start_ns; /* UINT64_MAX if unknown */
	uint32_t run;
	uint32_t function;
};

struct thread_data {
	uint32_t stream;
	bool is_profile;
	uint32_t current_node;
	uint64_t name_sequence;
	uint64_t alive_ticks;
	uint64_t bytes;
	struct block *blocks; /* by sequence, each once */
	size_t block_count;
	size_t block_capacity;
	bool orphans_known;
	struct orphan *orphans; /* in the order of their exits */
	size_t orphan_count;
	size_t orphan_capacity;
};

struct module_data {
	uint32_t *functions; /* by their place in its map */
	bool source_sought;
	struct source_reader *source;
};

/* Set beside the function of an id that was switched on or off at some time. */
#define ID_SWITCHED 0x80000000U

/* What the ids of one process stand for. */
struct id_map {
	uint32_t *functions;
	uint32_t count;
	size_t capacity;
	size_t process; /* plus one */
};

struct trace_data {
	struct selection selection;
	size_t process_capacity;
	size_t thread_capacity;
	size_t module_capacity;
	size_t function_capacity;
	size_t warning_capacity;
	struct module_data *modules;
	size_t module_data_capacity;
	struct index modules_by_content;
	struct index functions_by_name;
	struct index counts_by_name;
	struct index warnings_by_text;
	void **owned;
	size_t owned_count;
	size_t owned_capacity;

	/* Kept from walk to walk, since a trace can have a great many short threads. */
	struct id_map ids;
	uint8_t *choices;      /* by function: what --function makes of it, once known */
	uint32_t *open_counts; /* see trace_open_counts() */
	uint32_t *buffers;     /* see cursor.c */
	uint64_t bytes_selected;
	uint64_t bytes_read;
};

/* Returns `memory`, which trace_close() will free. */
void *trace_own(struct trace *trace, void *memory);

/* Adds a warning, unless it has been given already. */
__attribute__((format(printf, 2, 3))) void trace_warn(struct trace *trace, const char *format, ...);

/* Whether --function keeps calls of this function for their own sake. */
bool trace_chooses(struct trace *trace, uint32_t function);

/* A counter for each function, in one of two sets. Whoever counts up counts down to 0 again. */
uint32_t *trace_open_counts(struct trace *trace, bool second_set);

static inline const struct file_data *file_of(const struct trace *trace, size_t thread)
{
	return trace->files[trace->processes[trace->threads[thread].process].file].data;
}

static inline uint64_t ticks_to_ns(uint64_t ticks, uint64_t tick_length)
{
	return (uint64_t)((unsigned __int128)ticks * tick_length >> 32);
}

static inline uint64_t file_duration(const struct file_data *file, uint64_t ticks)
{
	return ticks_to_ns(ticks < file->most_ticks ? ticks : file->most_ticks, file->tick_length);
}

static inline uint64_t file_time(const struct file_data *file, uint64_t ticks)
{
	return ticks > file->start_ticks ? file_duration(file, ticks - file->start_ticks) : 0;
}

#endif
