/* The state of reading the chunks of one file. */
#ifndef LUGE_READER_INDEX_SCANNING_H
#define LUGE_READER_INDEX_SCANNING_H

#include "common/pack/packed.h"
#include "reader/index/fragments.h"
#include "reader/index/loader.h"

/* The fixed part of a chunk of any type. */
union chunk_head {
	struct luge_chunk chunk;
	struct luge_run_chunk run;
	struct luge_process_chunk process;
	struct luge_module_chunk module;
	struct luge_events_chunk events;
	struct luge_packed_chunk packed;
	struct luge_profile_chunk profile;
	struct luge_switch_chunk switched;
	struct luge_note_chunk note;
	struct luge_segment_chunk segment;
	struct luge_fragment_chunk fragment;
	struct luge_table_chunk table;
	struct luge_directory_chunk directory;
};

struct scan {
	struct loader *loader;
	struct trace_file *file;
	uint32_t file_index;
	bool is_segmented;     /* it has version 2 */
	bool is_unfinished;    /* its run chunk counts processes that have not ended */
	bool has_vfork_child;  /* a thread has another pid than its process */
	bool is_in_copy;       /* chunks now come from the file's copy_descriptor */
	uint32_t segment_size; /* 0 until one is seen */
	size_t first_process;
	size_t first_thread;
	struct hash_map processes; /* by the file's numbers: the trace's index plus one */
	struct hash_map threads;
	struct fragments fragments;
	bool has_slow_table;
	struct luge_slow_call *slow_rows; /* of all tables, as they stand there */
	size_t slow_count;
	size_t slow_capacity;
	struct luge_directory_chunk directory; /* the sum of them all */
	struct clock_reading *readings;
	size_t reading_count;
	size_t reading_capacity;
	uint64_t damaged; /* bytes */
};

static inline int scan_descriptor(const struct scan *scan)
{
	return scan->is_in_copy ? scan->file->copy_descriptor : scan->file->descriptor;
}

static inline uint64_t chunk_aligned(uint64_t offset)
{
	return (offset + LUGE_CHUNK_ALIGN - 1) & ~(uint64_t)(LUGE_CHUNK_ALIGN - 1);
}

#endif
