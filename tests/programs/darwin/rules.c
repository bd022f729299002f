/* Checks that the loader does refuse what Apple silicon does. */
#include "work.h"

#include <mach/mach.h>
#include <sys/mman.h>

int main(void)
{
	const int all = PROT_READ | PROT_WRITE | PROT_EXEC;
	const vm_address_t text = trunc_page((vm_address_t)main);
	char *page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANON, -1, 0);

	CHECK(page != MAP_FAILED && (uintptr_t)page % vm_page_size == 0);
	/* NOLINTBEGIN(clang-analyzer-security.MmapWriteExec): both must fail */
	CHECK(mmap(NULL, 1, all, MAP_PRIVATE | MAP_ANON, -1, 0) == MAP_FAILED);
	CHECK(mprotect(page, 1, all) && errno == EACCES);
	/* NOLINTEND(clang-analyzer-security.MmapWriteExec) */
	CHECK(mprotect(page + vm_page_size / 4, 1, PROT_READ) && errno == EINVAL);
	CHECK(mprotect((void *)text, 1, PROT_READ | PROT_WRITE) && errno == EACCES);
	CHECK(vm_protect(mach_task_self(), text, 1, FALSE, all | VM_PROT_COPY) ==
	      KERN_PROTECTION_FAILURE);
	printf("%d\n", getpagesize());
	return 0;
}
