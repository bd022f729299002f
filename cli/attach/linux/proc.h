/* What /proc says of another process. An `id` is that of the process or of any of its threads. */
#ifndef LUGE_CLI_ATTACH_LINUX_PROC_H
#define LUGE_CLI_ATTACH_LINUX_PROC_H

#include "patcher/range.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* Opens /proc/ID/`name`, to be closed on exec. Returns -1 with errno set if it cannot. */
int proc_open(pid_t id, const char *name, int flags);

/* A field of /proc/ID/status, or "" if it or the thread is not there. The next call reuses it. */
const char *proc_status(pid_t id, const char *field);

/* Such a field as a decimal number, and as a set of bits in hexadecimal. 0 if it is not there. */
long proc_status_number(pid_t id, const char *field);
uint64_t proc_status_bits(pid_t id, const char *field);

/* Whether the thread has ended, though it may still be listed. */
bool proc_has_ended(pid_t id);

/* The thread's id in its own pid namespace. */
pid_t proc_inner_id(pid_t id);

/* `kind` is a name in /proc/ID/ns, such as "net". */
bool proc_shares_namespace(pid_t id, const char *kind);

/* These lists start zeroed, and each listing replaces the last. */

struct thread_ids {
	pid_t *items;
	size_t count;
	size_t capacity;
};

void proc_list_threads(pid_t pid, struct thread_ids *threads);

/* A first thread that has ended shows nothing of its process. Returns 0 if all have ended. */
pid_t proc_living_thread(pid_t pid);

struct mapping {
	struct luge_range range;
	uint64_t offset;
	bool is_main_stack;
};

struct mappings {
	struct mapping *items;
	size_t count;
	size_t capacity;
};

void proc_list_mappings(pid_t id, struct mappings *mappings);

/* NULL if none holds the address. */
const struct mapping *mapping_at(const struct mappings *mappings, uint64_t address);

/* `memory` is an open /proc/ID/mem. It leads nowhere once the process has called exec. */
bool memory_read(int memory, uint64_t address, void *bytes, size_t size);
bool memory_write(int memory, uint64_t address, const void *bytes, size_t size);

/* As much of a string as fits and can be read. */
void memory_read_text(int memory, uint64_t address, char *text, size_t room);

#endif
