/* Writing to code that other threads may be running; one implementation for each OS. The caller
 * lets one thread in at a time. Functions that return an int return 0 or -errno. */
#ifndef LUGE_PATCHER_WRITE_CODE_H
#define LUGE_PATCHER_WRITE_CODE_H

#include "patcher/image/images.h"

#include <stddef.h>

struct luge_code_window {
	/* The caller sets this one, so that the pages keep what protection the loader gave that
	 * image's code. With NULL they become plain code. */
	const struct luge_image *image;
	struct luge_range pages;
	uint8_t *bytes; /* where to write what belongs at pages.start: there, or in a copy */
};

/* The code stays executable throughout. `dense` says that most of the pages will be written for
 * the first time. */
int luge_code_open(struct luge_code_window *window, struct luge_range range, bool dense);

/* No core runs a later write to the window before it sees all earlier ones. Returns false
 * if the system has no means to make sure of that. */
bool luge_code_publish(const struct luge_code_window *window);

/* Makes the writes take effect, and leaves no page writable. */
int luge_code_close(const struct luge_code_window *window);

/* Turns a page from mmap, already filled, into code that only direct branches enter. */
int luge_code_seal(void *page, size_t size);

/* Every other running thread passes a full barrier before this returns, where the OS can. */
void luge_code_fence_threads(void);

static inline uint8_t *luge_code_at(const struct luge_code_window *window, uintptr_t address)
{
	return window->bytes + (address - window->pages.start);
}

#endif
