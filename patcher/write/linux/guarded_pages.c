#include "patcher/write/linux/guarded_pages.h"

#include "patcher/sled.h"

#include <elf.h>
#include <string.h>
#include <sys/auxv.h>

/* Only the headers of arm64, and only newer ones, have all of these. */
#define PROPERTY_SEGMENT 0x6474e553U  /* PT_GNU_PROPERTY */
#define FEATURES_PROPERTY 0xc0000000U /* GNU_PROPERTY_AARCH64_FEATURE_1_AND */
enum { FEATURE_BTI = 1, CAPABILITY_BTI = 1 << 17, PROTECTION_BTI = 0x10 };

extern const char *glibc_version(void) __asm__("gnu_get_libc_version") __attribute__((weak));

int luge_guard_of_machine(void)
{
	if (LUGE_HOST_CPU != LUGE_CPU_ARM64)
		return 0;
	return getauxval(AT_HWCAP2) & CAPABILITY_BTI ? PROTECTION_BTI : 0;
}

/* The kernel guards a program that has no dynamic linker, and leaves any other to that linker.
 * glibc's does it from 2.32 on, and musl's does not. */
static bool loader_guards(const struct luge_image *image)
{
	return (image->is_program && !getauxval(AT_BASE)) ||
	       (glibc_version && strverscmp(glibc_version(), "2.32") >= 0);
}

/* The segment is one note: four words of header and name, and then the properties. Each of those is
 * a type, a size in bytes and a value, padded to an even number of words. */
static bool claims_bti(const uint32_t *words, size_t count)
{
	for (size_t at = 4; at + 3 <= count; at += 2 + ((size_t)words[at + 1] + 7) / 8 * 2)
		if (words[at] == FEATURES_PROPERTY)
			return words[at + 2] & FEATURE_BTI;
	return false;
}

int luge_guard_of_image(const struct luge_image *image)
{
	if (!image || !luge_guard_of_machine() || !loader_guards(image))
		return 0;

	const Elf64_Phdr *segments = image->headers;

	for (size_t i = 0; i < image->header_count; i++)
		if (segments[i].p_type == PROPERTY_SEGMENT &&
		    claims_bti((const uint32_t *)(image->bias + segments[i].p_vaddr),
			       segments[i].p_memsz / sizeof(uint32_t)))
			return PROTECTION_BTI;
	return 0;
}
