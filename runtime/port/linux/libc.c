#include "runtime/port/linux/libc.h"

#include "abi_port.h"

#include <link.h>
#include <stdint.h>
#include <sys/auxv.h>

struct load_order {
	bool has_seen_program;
	bool is_late;
};

static bool image_holds(const struct dl_phdr_info *image, uintptr_t address)
{
	for (size_t i = 0; i < image->dlpi_phnum; i++) {
		const Elf64_Phdr *segment = &image->dlpi_phdr[i];

		if (segment->p_type == PT_LOAD &&
		    address - image->dlpi_addr - segment->p_vaddr < segment->p_memsz)
			return true;
	}
	return false;
}

/* musl lists the vDSO behind the images that the program started with. Where there is none, it
 * tells only whether dlopen() has loaded anything yet. */
static int note_if_late(struct dl_phdr_info *image, size_t size, void *context)
{
	const uintptr_t vdso = getauxval(AT_SYSINFO_EHDR);
	struct load_order *order = context;

	(void)size;
	if (image_holds(image, (uintptr_t)note_if_late)) {
		order->is_late = order->has_seen_program && !vdso && image->dlpi_adds;
		return 1;
	}
	order->has_seen_program = true;
	order->is_late = vdso && image_holds(image, vdso);
	return order->is_late;
}

bool luge_libc_gave_static_tls(void)
{
	struct load_order order = { 0 };

	if (luge_libc_is_musl())
		dl_iterate_phdr(note_if_late, &order);
	return !order.is_late;
}

bool luge_libc_may_write_relro(struct luge_range image)
{
	return LUGE_OS_PAGE_SIZE_VARIES && luge_libc_is_musl() &&
	       luge_range_holds(image, (uintptr_t)dl_iterate_phdr);
}
