#include "patcher/write/code.h"

#include <errno.h>
#include <linux/membarrier.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { POPULATE_WRITE = 23 }; /* MADV_POPULATE_WRITE, which older headers lack */

static size_t size_of(const struct luge_code_window *window)
{
	return window->pages.end - window->pages.start;
}

int luge_code_open(struct luge_code_window *window, struct luge_range range, bool dense)
{
	const uintptr_t page_mask = (uintptr_t)getpagesize() - 1;

	window->pages.start = range.start & ~page_mask;
	window->pages.end = (range.end + page_mask) & ~page_mask;
	window->bytes = (uint8_t *)window->pages.start;
	/* NOLINTNEXTLINE(*MmapWriteExec): other threads go on running these pages */
	if (mprotect(window->bytes, size_of(window), PROT_READ | PROT_WRITE | PROT_EXEC))
		return -errno;
	/* One call copies the pages for much less than a fault on each would cost. */
	if (dense)
		madvise(window->bytes, size_of(window), POPULATE_WRITE);
	return 0;
}

static void flush_instruction_cache(void *start, size_t size)
{
	__builtin___clear_cache(start, (char *)start + size);
}

void luge_code_fence_threads(void)
{
	/* The first call of a process fails until it has registered. */
	if (syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE, 0, 0) &&
	    !syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE, 0, 0))
		syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE, 0, 0);
}

void luge_code_publish(const struct luge_code_window *window)
{
	flush_instruction_cache(window->bytes, size_of(window));
	luge_code_fence_threads();
}

int luge_code_close(const struct luge_code_window *window)
{
	return luge_code_seal(window->bytes, size_of(window));
}

int luge_code_seal(void *page, size_t size)
{
	flush_instruction_cache(page, size);
	return mprotect(page, size, PROT_READ | PROT_EXEC) ? -errno : 0;
}
