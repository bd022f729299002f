/* No page may be writable and executable at once, so the writes go to a copy, which then takes the
 * place of the original. The kernel makes that exchange under one lock: a thread that is running
 * the pages sees all of the old bytes, and then all of the new. */
#include "patcher/write/code.h"

#include "patcher/write/darwin/in_place.h"
#include "patcher/write/darwin/other_threads.h"

#include <errno.h>
#include <libkern/OSCacheControl.h>
#include <mach/mach.h>
#include <string.h>

static int error_of(kern_return_t result)
{
	switch (result) {
	case KERN_SUCCESS:
		return 0;
	case KERN_PROTECTION_FAILURE:
	case KERN_NO_ACCESS:
	case KERN_CODESIGN_ERROR:
		return -EACCES;
	case KERN_NO_SPACE:
	case KERN_RESOURCE_SHORTAGE:
		return -ENOMEM;
	case KERN_INVALID_ADDRESS:
		return -EFAULT;
	case KERN_INVALID_ARGUMENT:
		return -EINVAL;
	case KERN_NOT_SUPPORTED:
		return -ENOTSUP;
	default:
		return -EIO;
	}
}

static size_t size_of(const struct luge_code_window *window)
{
	return window->pages.end - window->pages.start;
}

int luge_code_open(struct luge_code_window *window, struct luge_range range, bool dense)
{
	vm_address_t copy = 0;

	(void)dense;
	window->pages = (struct luge_range){ trunc_page(range.start), round_page(range.end) };

	const kern_return_t result =
		vm_allocate(mach_task_self(), &copy, size_of(window), VM_FLAGS_ANYWHERE);

	if (result != KERN_SUCCESS)
		return error_of(result);
	window->bytes = memcpy((void *)copy, (const void *)window->pages.start, size_of(window));
	return 0;
}

/* Nothing runs the copy. */
bool luge_code_publish(const struct luge_code_window *window)
{
	(void)window;
	return true;
}

static kern_return_t remap(const struct luge_code_window *window)
{
	vm_address_t target = window->pages.start;
	vm_prot_t protection = VM_PROT_NONE;
	vm_prot_t widest = VM_PROT_NONE;
	const kern_return_t result =
		vm_remap(mach_task_self(), &target, size_of(window), 0,
			 VM_FLAGS_FIXED | VM_FLAGS_OVERWRITE, mach_task_self(),
			 (vm_address_t)window->bytes, TRUE, &protection, &widest, VM_INHERIT_COPY);

	if (result == KERN_SUCCESS)
		sys_icache_invalidate((void *)target, size_of(window));
	return result;
}

/* If the copy may not become code, neither could the original once it had been written, and the
 * program could not go on. So only a refused remap is tried again in place. */
int luge_code_close(const struct luge_code_window *window)
{
	int error = luge_code_seal(window->bytes, size_of(window));

	if (!error && remap(window) != KERN_SUCCESS)
		error = error_of(luge_rewrite_in_place(window->pages, window->bytes));
	vm_deallocate(mach_task_self(), (vm_address_t)window->bytes, size_of(window));
	return error;
}

int luge_code_seal(void *page, size_t size)
{
	sys_icache_invalidate(page, size);
	return error_of(vm_protect(mach_task_self(), (vm_address_t)page, size, FALSE,
				   VM_PROT_READ | VM_PROT_EXECUTE));
}

/* A thread that has been suspended has been through the kernel, which is a full barrier. */
void luge_code_fence_threads(void)
{
	struct luge_other_threads others;

	if (luge_other_threads_suspend(&others) == KERN_SUCCESS)
		luge_other_threads_resume(&others);
}
