/* ThreadSanitizer sees the runtime's calls of the C library, but not the atomics that order them.
 * So it would report races that are none, and take the runtime's locks and files for
 * synchronisation of the program's. It is told to look away. */
#ifndef LUGE_RUNTIME_PORT_LINUX_SANITIZER_PORT_H
#define LUGE_RUNTIME_PORT_LINUX_SANITIZER_PORT_H

#include <stdbool.h>
#include <stddef.h>

typedef void luge_annotation(const char *file, int line);

/* Other libraries define the annotations too, so their presence shows nothing. To ignore reads is
 * to ignore writes as well. */
extern void luge_tsan_init(void) __asm__("__tsan_init") __attribute__((weak));
extern luge_annotation luge_tsan_ignore_accesses __asm__("AnnotateIgnoreReadsBegin")
	__attribute__((weak));
extern luge_annotation luge_tsan_heed_accesses __asm__("AnnotateIgnoreReadsEnd")
	__attribute__((weak));
extern luge_annotation luge_tsan_ignore_sync __asm__("AnnotateIgnoreSyncBegin")
	__attribute__((weak));
extern luge_annotation luge_tsan_heed_sync __asm__("AnnotateIgnoreSyncEnd") __attribute__((weak));

static inline bool luge_has_thread_sanitizer(void)
{
	return luge_tsan_init && luge_tsan_ignore_sync;
}

/* These two nest, and must be in balance when a thread ends. */
static inline void luge_sanitizer_ignore_begin(void)
{
	if (!luge_has_thread_sanitizer())
		return;
	luge_tsan_ignore_accesses(NULL, 0);
	luge_tsan_ignore_sync(NULL, 0);
}

static inline void luge_sanitizer_ignore_end(void)
{
	if (!luge_has_thread_sanitizer())
		return;
	luge_tsan_heed_sync(NULL, 0);
	luge_tsan_heed_accesses(NULL, 0);
}

#endif
