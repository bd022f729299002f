/* The dynamic section of a loaded image, read without asking the loader. */
#ifndef LUGE_RUNTIME_PORT_LINUX_DYNAMIC_H
#define LUGE_RUNTIME_PORT_LINUX_DYNAMIC_H

#include "patcher/image/images.h"
#include "runtime/port/cpu.h"

#include <elf.h>

/* Good for as long as `image` is. */
struct luge_dynamic {
	const struct luge_image *image;
	struct luge_range read_only; /* the pages that the loader protected after relocating */
	struct luge_range writable;  /* around the data, those pages included */
	uint64_t values[DT_NUM];     /* by tag; 0 for one that is not there */
	uint64_t relative_count;
	uint64_t gnu_hash;
	uint64_t version_numbers;
	uint64_t needed_versions;
};

struct luge_dynamic luge_dynamic_of(const struct luge_image *image);

/* For an image of which only the bias is known: fills in all but the two ranges. */
void luge_dynamic_read(struct luge_dynamic *dynamic, const Elf64_Dyn *entry);

/* False while another thread is loading the image. Only glibc, from 2.35 on, can tell. */
bool luge_dynamic_is_relocated(const struct luge_image *image);

/* The version in which the image asks for the symbol at this index, or "". */
const char *luge_dynamic_version(const struct luge_dynamic *dynamic, size_t symbol);

/* Where the table with this tag is. */
uintptr_t luge_dynamic_address(const struct luge_dynamic *dynamic, int tag);

/* The slot through which the image takes the address of a symbol, or NULL. */
void *const *luge_dynamic_slot(const struct luge_dynamic *dynamic, const char *name);

/* The first function of this name that an image exports, or NULL. Unlike dlsym(), this may be
 * called with the runtime lock, and leaves dlerror() alone. */
luge_callee *luge_dynamic_find_function(const char *name);

/* The same up to the C library, so it is never unloaded. */
luge_callee *luge_dynamic_find_libc_function(const char *name);

/* Likewise, but NULL if that function is not the C library's own. */
luge_callee *luge_dynamic_find_unreplaced_function(const char *name);

#endif
