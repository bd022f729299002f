/* The first mprotect() that would end a write to code fails: PROGRAM kept|discarded. Linux keeps
 * what was written. Darwin writes to a copy, which is then discarded. */
#include "safety/check.h"

#include <luge.h>
#include <sys/mman.h>
#include <sys/syscall.h>

LEAF(work)

static bool discards;
static bool has_failed;

/* The linker's --wrap sends the runtime's calls here. */
UNTRACED int __wrap_luge_direct_mprotect(void *pages, size_t size, int protection)
{
	static char before[2 * 4096];

	if (has_failed || !(protection & PROT_EXEC))
		return (int)syscall(SYS_mprotect, pages, size, protection);
	CHECK(size <= sizeof before);
	if (protection & PROT_WRITE) {
		memcpy(before, pages, size);
		return (int)syscall(SYS_mprotect, pages, size, protection);
	}
	if (discards)
		memcpy(pages, before, size);
	has_failed = true;
	errno = ENOMEM;
	return -1;
}

UNTRACED int main(int argc, char **argv)
{
	discards = argc > 1 && !strcmp(argv[1], "discarded");
	CHECK(luge_start("output=failed.luge") == -ENOMEM);
	CHECK(!luge_start("output=luge.trace"));
	call(work, MANY);
	EXPECT(work, MANY);
	return 0;
}
