#include "../cpu.h"
#include "../loader.h"

#include <asm/prctl.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

const uint32_t cpu_macho_type = 0x01000007;
const size_t cpu_page_size = 4096;
const struct timebase cpu_timebase = { 1, 1 };

void cpu_adapt_code(void *code, size_t size)
{
	(void)code;
	(void)size;
}

/* Linux leaves %gs to the program. */
void **cpu_install_slots(void **storage, void *thread)
{
	storage[0] = thread;
	if (syscall(SYS_arch_prctl, ARCH_SET_GS, storage))
		die("cannot set the base of %%gs");
	return storage;
}

void cpu_adapt_variadic(va_list *list)
{
	(void)list;
}

void cpu_import_list(va_list *list, void *darwin_list)
{
	memcpy(list, darwin_list, sizeof *list);
}
