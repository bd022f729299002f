/* A second stack that is not left to chance. */
#ifndef LUGE_TESTS_OTHER_STACK_H
#define LUGE_TESTS_OTHER_STACK_H

#include <stdint.h>
#include <sys/mman.h>

/* Memory whose address has the low half of one `megabytes` above the caller's stack. */
__attribute__((xray_never_instrument)) static inline char *other_stack(long megabytes, size_t size)
{
	char *space = (char *)mmap(0, (1ULL << 32) + size, PROT_NONE,
				   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	const uintptr_t wanted = (uintptr_t)__builtin_frame_address(0) + megabytes * (1 << 20);
	char *room = space + ((uint32_t)(wanted - (uintptr_t)space) & ~0xffffU);

	return space == MAP_FAILED || mprotect(room, size, PROT_READ | PROT_WRITE) ? 0 : room;
}

#endif
