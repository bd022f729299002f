/* Lists the processes of the file that is being scanned. */
#ifndef LUGE_READER_INDEX_PROCESSES_H
#define LUGE_READER_INDEX_PROCESSES_H

#include "reader/index/scanning.h"

/* The index in trace.processes of the one with this number, which is added if it is new. */
uint32_t process_index(struct scan *scan, uint32_t number);

/* The same one itself. It moves when another is added. */
struct trace_process *process_of(struct scan *scan, uint32_t number);

/* NULL if no chunk has mentioned it, or it was a leftover. */
const struct trace_process *process_find(const struct scan *scan, uint32_t number);

/* `payload` has a NUL after its `size` bytes. */
bool process_take(struct scan *scan, const union chunk_head *head, const char *payload,
		  size_t size);

/* Whether one of them runs on this machine, and may still write to the file. */
bool processes_may_write(const struct scan *scan);

/* Segments are used again one by one, so some of a process can outlast its process chunk. Unlists
 * such leftovers with their threads, and puts the others in the order in which they began. */
void processes_drop_leftovers(struct scan *scan);

/* Sorts and times their switches, and marks the throttled functions. Needs their clocks. */
void processes_finish(const struct scan *scan);

#endif
