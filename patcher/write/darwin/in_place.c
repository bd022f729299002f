#include "patcher/write/darwin/in_place.h"

#include "page_port.h"
#include "patcher/write/darwin/other_threads.h"

#include <libkern/OSCacheControl.h>

/* All that overwrite() needs. A direct call would go through a stub, which could lie in the very
 * pages that have stopped being code. */
struct rewrite {
	volatile uint64_t *target;
	const uint64_t *source;
	size_t size;
	task_t task;
	kern_return_t (*volatile protect)(vm_map_t task, vm_address_t start, vm_size_t size,
					  boolean_t sets_widest, vm_prot_t protection);
	void (*volatile invalidate)(void *start, size_t size);
};

/* It opens a page, in a section of its own, so that it keeps running even when the runtime is
 * linked into the image that it changes. VM_PROT_COPY swaps in private pages, which unlike the
 * file's may be made writable. Only the words that differ are written, so only their pages are
 * copied. */
__attribute__((section("__TEXT,__luge_rewrite,regular,pure_instructions"),
	       aligned(LUGE_LARGEST_PAGE), noinline, no_stack_protector)) static kern_return_t
overwrite(const struct rewrite *job)
{
	const vm_address_t start = (vm_address_t)job->target;
	kern_return_t result = job->protect(job->task, start, job->size, FALSE,
					    VM_PROT_READ | VM_PROT_WRITE | VM_PROT_COPY);

	if (result != KERN_SUCCESS)
		return result;
	for (size_t i = 0; i < job->size / sizeof *job->source; i++)
		if (job->target[i] != job->source[i])
			job->target[i] = job->source[i];
	result = job->protect(job->task, start, job->size, FALSE, VM_PROT_READ | VM_PROT_EXECUTE);
	job->invalidate((void *)start, job->size);
	return result;
}

kern_return_t luge_rewrite_in_place(struct luge_range pages, const void *bytes)
{
	const struct rewrite job = { .target = (uint64_t *)pages.start,
				     .source = bytes,
				     .size = pages.end - pages.start,
				     .task = mach_task_self(),
				     .protect = vm_protect,
				     .invalidate = sys_icache_invalidate };
	struct luge_other_threads others;

	if (luge_range_holds(pages, (uintptr_t)overwrite))
		return KERN_NOT_SUPPORTED;

	kern_return_t result = luge_other_threads_suspend(&others);

	if (result != KERN_SUCCESS)
		return result;
	result = overwrite(&job);
	luge_other_threads_resume(&others);
	return result;
}
