#include "cli/record/runway.h"

#include <fcntl.h>
#include <stddef.h>
#include <sys/mman.h>

enum { POPULATE_READ = 22 }; /* MADV_POPULATE_READ, which older headers lack */

/* Only reading can race with the writers and do no harm. It is done through a mapping, which is
 * the one way to ask for a huge page. */
bool runway_prepare(int file, uint64_t offset, uint64_t size)
{
	if (fallocate(file, 0, (off_t)offset, (off_t)size))
		return false;

	void *pages = mmap(NULL, size, PROT_READ, MAP_SHARED, file, (off_t)offset);

	if (pages == MAP_FAILED)
		return false;
	madvise(pages, size, MADV_HUGEPAGE);
	madvise(pages, size, MADV_RANDOM);

	const bool is_done = !madvise(pages, size, POPULATE_READ);

	munmap(pages, size);
	return is_done;
}
