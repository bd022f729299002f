#include "patcher/write/code.h"

#include "patcher/write/linux/guarded_pages.h"
#include "patcher/write/valgrind.h"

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
	if (mprotect(window->bytes, size_of(window),
		     PROT_READ | PROT_WRITE | PROT_EXEC | luge_guard_of_image(window->image)))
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

static bool membarrier(int command)
{
	return !syscall(SYS_membarrier, command, 0, 0);
}

/* The first call of a process fails until it has registered. */
static bool expedited_membarrier(int command, int registration)
{
	return membarrier(command) || (membarrier(registration) && membarrier(command));
}

/* gVisor refuses the first command, and Linux before 4.14 the second too; the third takes
 * milliseconds. Each is a full memory barrier for every running thread. Only the first promises to
 * discard the instructions that a core has fetched. But the others work by taking each core through
 * the kernel, and the return from an interrupt discards them too, on both CPUs. */
static bool fence_threads(void)
{
	return expedited_membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE,
				    MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE) ||
	       expedited_membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED,
				    MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED) ||
	       membarrier(MEMBARRIER_CMD_GLOBAL);
}

void luge_code_fence_threads(void)
{
	fence_threads();
}

bool luge_code_publish(const struct luge_code_window *window)
{
	flush_instruction_cache(window->bytes, size_of(window));
	return fence_threads();
}

static int make_code(void *pages, size_t size, int guard)
{
	flush_instruction_cache(pages, size);
	luge_valgrind_code_changed(pages, size);
	return mprotect(pages, size, PROT_READ | PROT_EXEC | guard) ? -errno : 0;
}

int luge_code_close(const struct luge_code_window *window)
{
	return make_code(window->bytes, size_of(window), luge_guard_of_image(window->image));
}

int luge_code_seal(void *page, size_t size)
{
	return make_code(page, size, luge_guard_of_machine());
}
