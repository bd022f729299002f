/* Makes one of the C library's calls, between its events and with its values. */
#ifndef LUGE_RUNTIME_FEATURES_LIBC_LINUX_TRACED_CALL_H
#define LUGE_RUNTIME_FEATURES_LIBC_LINUX_TRACED_CALL_H

#include "runtime/features/libc/calls.h"

#include <stdio.h>

/* Every call passes on seven words, which is as many as any of the functions has. A wrapper takes
 * the seventh only if its own function does: it lies on the stack, which may end before it. */
#define LUGE_WORDS long a, long b, long c, long d, long e, long f
typedef long luge_libc_function(LUGE_WORDS, long g);

struct luge_libc_request {
	enum luge_libc_call call;
	luge_libc_function *real;
	long words[7];
	uintptr_t stack_pointer; /* the caller's */
	uintptr_t return_address;
	/* Of a lock. */
	uintptr_t lock;
	bool is_released; /* and not awaited */
	uint32_t holder;  /* a tid; 0 if unknown */
};

/* Set before any call is made. */
extern int (*volatile luge_libc_fileno)(FILE *stream) __attribute__((visibility("hidden")));

/* Keeps errno as the function leaves it. A cancellation passes through. */
long luge_libc_trace(const struct luge_libc_request *request);

#endif
