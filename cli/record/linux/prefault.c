#include "cli/record/prefault.h"

#include <fcntl.h>
#include <stddef.h>
#include <sys/mman.h>

enum { POPULATE_READ = 22 }; /* MADV_POPULATE_READ, which older headers lack */

/* The pages are read, since writing them would race with the traced program. Reading through a
 * mapping copies nothing, and fills the cache in larger pieces than fadvise() does. */
bool prefault_range(int file, uint64_t offset, uint64_t size)
{
	if (fallocate(file, 0, (off_t)offset, (off_t)size))
		return false;

	void *pages = mmap(NULL, size, PROT_READ, MAP_SHARED, file, (off_t)offset);

	if (pages == MAP_FAILED)
		return false;

	const bool is_done = !madvise(pages, size, POPULATE_READ);

	munmap(pages, size);
	return is_done;
}
