#include "runtime/features/alloc/linked_in.h"

#include "patcher/image/image_file.h"
#include "runtime/base/contract.h"
#include "runtime/base/lock.h"
#include "runtime/port/os.h"

#include <string.h>

/* The first that the program defines counts. */
static const struct {
	const char *symbol;
	const char *allocator;
} signs[] = {
	{ "mallocx", "jemalloc" },
	{ "je_malloc", "jemalloc" },
	{ "_rjem_malloc", "jemalloc" }, /* as Rust's crates build it */
	{ "_rjem_mallocx", "jemalloc" },
	{ "tc_malloc", "tcmalloc" },
	{ "TCMallocInternalMalloc", "tcmalloc" },
	{ "mi_malloc", "mimalloc" },
	{ "mi_malloc_aligned", "mimalloc" },
	{ "__sanitizer_get_allocated_size", "a sanitizer's allocator" },
	{ "malloc", "a malloc" },
	/* With std::get_new_handler(), `new` is taken for the C++ library's, which calls malloc. */
	{ "_ZSt15get_new_handlerv", NULL },
	{ "_Znwm", "an operator new" },
};

enum { SIGN_COUNT = sizeof signs / sizeof *signs };

static void check_symbol(const struct luge_symbol *symbol, void *context)
{
	size_t *first = context;

	for (size_t i = 0; i < *first; i++)
		if (*symbol->name == *signs[i].symbol && !strcmp(symbol->name, signs[i].symbol))
			*first = i;
}

static void check_image(const struct luge_image *image, void *first)
{
	static struct luge_image_file file; /* too large for a small stack; the lock covers it */

	if (!image->is_program ||
	    !luge_image_file_open(image, &(struct luge_kept_file){ 0 }, &file))
		return;
	if (!file.binary.is_static)
		luge_binary_each_function(&file.binary, check_symbol, first);
	luge_image_file_close(&file);
}

const char *luge_linked_in_allocator(void)
{
	size_t first = SIGN_COUNT;

	LUGE_ASSERT(luge_lock_is_held());
	if (luge_os_may(LUGE_CALLS_SET_UP))
		luge_images_each(check_image, &first);
	return first < SIGN_COUNT ? signs[first].allocator : NULL;
}
