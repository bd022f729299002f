#ifndef LOADER_VM_H
#define LOADER_VM_H

#include <stddef.h>

enum {
	KERN_SUCCESS,
	KERN_INVALID_ADDRESS,
	KERN_PROTECTION_FAILURE,
	KERN_NO_SPACE,
	KERN_INVALID_ARGUMENT,
};

/* Writable, and aligned to Darwin's pages. Returns MAP_FAILED if there are none. */
void *allocate_pages(void *hint, size_t size);

#endif
