/* Virtual memory by the rules of Apple silicon: no page is writable and executable at once, __TEXT
 * becomes writable only by VM_PROT_COPY, and everything comes in whole pages of the CPU's size. */
#include "vm.h"

#include "dyld.h"
#include "shim.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { VM_FLAGS_ANYWHERE = 0x1, VM_FLAGS_OVERWRITE = 0x4000, VM_PROT_COPY = 0x10 };
enum { VM_INHERIT_COPY = 1 };

static const uint32_t own_task = 0x103;

/* What was last made executable, which is all that vm_remap() is asked to copy. */
static _Thread_local void *last_sealed;

EXPORT(mach_task_self_, &own_task);
EXPORT(vm_page_size, &cpu_page_size);

static size_t whole_pages(size_t size)
{
	return (size + cpu_page_size - 1) & -cpu_page_size;
}

static bool is_aligned(uintptr_t value)
{
	return value % cpu_page_size == 0;
}

void *allocate_pages(void *hint, size_t size)
{
	const size_t room = whole_pages(size) + cpu_page_size;
	char *start = mmap(hint, room, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (start == MAP_FAILED)
		return start;

	const size_t before = whole_pages((uintptr_t)start) - (uintptr_t)start;

	if (before)
		munmap(start, before);
	munmap(start + before + whole_pages(size), cpu_page_size - before);
	return start + before;
}

static int protect(void *start, size_t size, int protection)
{
	const bool copies = protection & VM_PROT_COPY;

	if (!is_aligned((uintptr_t)start))
		return KERN_INVALID_ARGUMENT;
	if ((protection & PROT_EXEC && (protection & PROT_WRITE || refuses("seal"))) ||
	    (protection & PROT_WRITE && !copies && dyld_is_text((uintptr_t)start)) ||
	    (copies && refuses("copy")))
		return KERN_PROTECTION_FAILURE;
	if (mprotect(start, whole_pages(size), protection & ~VM_PROT_COPY))
		return KERN_INVALID_ADDRESS;
	if (protection & PROT_EXEC)
		last_sealed = start;
	return KERN_SUCCESS;
}

SHIM(size_t, getpagesize, void)
{
	return cpu_page_size;
}

SHIM(long, mmap, void *start, size_t size, int protection, int darwin_flags, int fd, off_t offset)
{
	static const struct pair known[] = { { 0x1, MAP_SHARED },
					     { 0x2, MAP_PRIVATE },
					     { 0x10, MAP_FIXED },
					     { 0x40, MAP_NORESERVE },
					     { 0x1000, MAP_ANONYMOUS } };
	const int flags = flags_from_darwin(known, COUNT(known), darwin_flags);

	if (protection & PROT_EXEC && protection & PROT_WRITE)
		return failure(EACCES);
	if (!size || !is_aligned((uintptr_t)offset) ||
	    (flags & MAP_FIXED && !is_aligned((uintptr_t)start)))
		return failure(EINVAL);
	if (!(flags & MAP_FIXED) && (start = allocate_pages(start, size)) == MAP_FAILED)
		return failure(ENOMEM);
	return checked(
		(long)mmap(start, whole_pages(size), protection, flags | MAP_FIXED, fd, offset));
}

SHIM(long, munmap, void *start, size_t size)
{
	if (!is_aligned((uintptr_t)start))
		return failure(EINVAL);
	return checked(munmap(start, whole_pages(size)));
}

SHIM(int, mprotect, void *start, size_t size, int protection)
{
	const int result = protect(start, size, protection & ~VM_PROT_COPY);

	if (result == KERN_SUCCESS)
		return 0;
	return failure(result == KERN_PROTECTION_FAILURE ? EACCES : EINVAL);
}

SHIM(int, vm_allocate, uint32_t task, void **start, size_t size, int flags)
{
	if (task != own_task || flags != VM_FLAGS_ANYWHERE)
		return KERN_INVALID_ARGUMENT;
	*start = allocate_pages(*start, size);
	return *start == MAP_FAILED ? KERN_NO_SPACE : KERN_SUCCESS;
}

SHIM(int, vm_deallocate, uint32_t task, void *start, size_t size)
{
	if (task != own_task || !is_aligned((uintptr_t)start) || munmap(start, whole_pages(size)))
		return KERN_INVALID_ARGUMENT;
	return KERN_SUCCESS;
}

SHIM(int, vm_protect, uint32_t task, void *start, size_t size, int sets_widest, int protection)
{
	return task != own_task || sets_widest ? KERN_INVALID_ARGUMENT
					       : protect(start, size, protection);
}

/* mremap() too replaces the target in one step. Apple packs arguments on the stack, so the last
 * three, a pointer, a pointer and an int, happen to lie as they do on Linux. */
SHIM(int, vm_remap, uint32_t task, void **target, size_t size, size_t mask, int flags,
     uint32_t source_task, void *source, int copies, int *protection, int *widest, int inheritance)
{
	if (task != own_task || source_task != own_task || mask || flags != VM_FLAGS_OVERWRITE ||
	    !copies || inheritance != VM_INHERIT_COPY || source != last_sealed ||
	    !is_aligned((uintptr_t)*target) || !is_aligned(size))
		die("vm_remap is shimmed only for copying code over whole pages");
	if (refuses("remap"))
		return KERN_PROTECTION_FAILURE;

	void *copy = allocate_pages(NULL, size);

	if (copy == MAP_FAILED)
		return KERN_NO_SPACE;
	memcpy(copy, source, size);
	*protection = PROT_READ | PROT_EXEC;
	*widest = PROT_READ | PROT_WRITE | PROT_EXEC;
	if (mprotect(copy, size, *protection) ||
	    mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, *target) == MAP_FAILED)
		return KERN_NO_SPACE;
	return KERN_SUCCESS;
}

/* Through a pipe, since qemu has no process_vm_readv(). */
SHIM(int, vm_read_overwrite, uint32_t task, const void *from, size_t size, void *to, size_t *done)
{
	int ends[2];

	if (task != own_task || size > cpu_page_size || pipe(ends))
		die("vm_read_overwrite is shimmed only for a page of the task's own");

	const bool is_whole = write(ends[1], from, size) == (ssize_t)size &&
			      read(ends[0], to, size) == (ssize_t)size;

	close(ends[0]);
	close(ends[1]);
	*done = is_whole ? size : 0;
	return is_whole ? KERN_SUCCESS : KERN_INVALID_ADDRESS;
}

SHIM(void, sys_icache_invalidate, char *start, size_t size)
{
	__builtin___clear_cache(start, start + size);
}
