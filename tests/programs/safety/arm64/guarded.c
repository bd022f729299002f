/* BTI, on a CPU that enforces it. With -DLIBRARY this is the library that the program calls. */
#ifdef LIBRARY

/* Its first instruction is the landing pad, and its second the sled. */
long in_library(long x)
{
	return x + 1;
}

#else

#include "safety/scenario.h"

#include <link.h>
#include <luge.h>
#include <luge_xray.h>
#include <sys/mman.h>

long in_library(long x);

LEAF(work)

SCENARIO(past_the_landing_pad)
{
	long (*volatile past)(long) = (long (*)(long))((uintptr_t)in_library + 4);

	call(in_library, 10);
	CHECK(past(1) == 2);
}

/* The loader would do this, were the C library's start files built for BTI. */
UNTRACED static int protect_runtime(struct dl_phdr_info *image, size_t size, void *protection)
{
	(void)size;
	for (size_t i = 0; strstr(image->dlpi_name, "/libluge.so") && i < image->dlpi_phnum; i++) {
		const Elf64_Phdr *segment = &image->dlpi_phdr[i];
		const uintptr_t start = image->dlpi_addr + segment->p_vaddr;
		const uintptr_t slack = start % (uintptr_t)getpagesize();

		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
			return !mprotect((void *)(start - slack), segment->p_memsz + slack,
					 *(int *)protection);
	}
	return 0;
}

static long heard;

static void on_call(int32_t id, enum XRayEntryType type)
{
	(void)id;
	(void)type;
	heard++;
}

static void on_event(void *bytes, size_t size)
{
	(void)bytes;
	(void)size;
	heard += 100;
}

__attribute__((xray_always_instrument)) TRACED void emit(const char *bytes, size_t size)
{
	__xray_customevent(bytes, size);
}

SCENARIO(guarded_runtime)
{
	/* Preparing calls pthread_atfork(), which the C library may link in without a pad. */
	__xray_init();
	CHECK(dl_iterate_phdr(protect_runtime, &(int){ PROT_READ | PROT_EXEC | PROT_BTI }));
	CHECK(!luge_start(arguments[0]));
	call(work, MANY);
	CHECK(__xray_set_handler(on_call) && __xray_set_customevent_handler(on_event));
	CHECK(__xray_patch() == SUCCESS);
	emit(program, 1);
	CHECK(heard == 102);
	CHECK(!luge_stop());
	CHECK(dl_iterate_phdr(protect_runtime, &(int){ PROT_READ | PROT_EXEC }));
}

#endif
