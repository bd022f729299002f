/* Turns the chunks of one file, in whatever order they stand, into processes and threads. */
#ifndef LUGE_READER_INDEX_CHUNKS_H
#define LUGE_READER_INDEX_CHUNKS_H

#include "reader/index/fragments.h"
#include "reader/index/loader.h"

union chunk_head {
	struct luge_chunk chunk;
	struct luge_process_chunk process;
	struct luge_module_chunk module;
	struct luge_events_chunk events;
	struct luge_profile_chunk profile;
	struct luge_switch_chunk switched;
	struct luge_note_chunk note;
	struct luge_segment_chunk segment;
	struct luge_fragment_chunk fragment;
};

/* The state of reading the chunks of one file. */
struct scan {
	struct loader *loader;
	struct trace_file *file;
	uint32_t file_index;
	bool is_segmented;     /* it has version 2 */
	uint32_t segment_size; /* 0 until one is seen */
	size_t first_process;
	size_t first_thread;
	struct hash_map processes; /* by the file's numbers: the trace's index plus one */
	struct hash_map threads;
	struct fragments fragments;
	struct luge_clock_pair latest;
	uint64_t damaged; /* bytes */
};

/* The chunk's size must lie within the file. Returns false if the rest makes no sense. */
bool chunk_take(struct scan *scan, const union chunk_head *head, uint64_t offset);

/* Puts in order what was taken. The file's clock must be set. */
void chunks_finish(struct scan *scan);

#endif
