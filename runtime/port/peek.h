/* Reading memory that may not be there. Implemented for each OS. */
#ifndef LUGE_RUNTIME_PORT_PEEK_H
#define LUGE_RUNTIME_PORT_PEEK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { LUGE_SMALLEST_PAGE = 4096 };

struct luge_peek {
	uintptr_t from; /* the bytes lie within one page */
	void *to;
	size_t size;
};

/* The kernel makes the copy, so it cannot fault. It is async-signal-safe, and with
 * LUGE_OS_CALLS_KEEP_VECTORS it is sled code. */
void luge_os_peek(const struct luge_peek *peek, bool *is_done);

#endif
