/* Descriptors that the runtime keeps while the program's own code runs. The program may close one
 * and reuse its number, so each use first checks that it still leads to the same thing. */
#ifndef LUGE_RUNTIME_BASE_DESCRIPTOR_H
#define LUGE_RUNTIME_BASE_DESCRIPTOR_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Another thread may close it even after that check. A use that meets EBADF is tried this often. */
enum { LUGE_DESCRIPTOR_TRIES = 32 };

/* All zero holds nothing. */
struct luge_descriptor {
	_Atomic int number;
	uint64_t device;
	uint64_t inode;
};

/* Moves `fd` to a high number, so that the program's own come out as they do untraced. Returns the
 * new number, or `fd` if there is none. */
int luge_descriptor_raise(int fd);

void luge_descriptor_watch(struct luge_descriptor *descriptor, int fd);

/* Whether `fd` leads to what `descriptor` did. */
bool luge_descriptor_is(const struct luge_descriptor *descriptor, int fd);

/* The same, and if so gives the size of the file. */
bool luge_descriptor_measure(const struct luge_descriptor *descriptor, int fd, uint64_t *size);

/* Its number, or -1 if it is no longer ours. */
int luge_descriptor_get(const struct luge_descriptor *descriptor);

void luge_descriptor_close(struct luge_descriptor *descriptor);

#endif
