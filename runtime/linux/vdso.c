/* os.h for Linux: the monotonic clock, straight from the kernel's code in the process. That uses
 * only general registers and little stack, and the program cannot have put its own in the way. */
#include "runtime/linux/vdso.h"

#include "common/new_trace.h"
#include "patcher/binary.h"
#include "runtime/os.h"

#include <elf.h>
#include <sys/auxv.h>

static int (*read_clock)(clockid_t clock, struct timespec *now);

static void take_if_clock(const struct luge_symbol *symbol, void *context)
{
	if (!strcmp(symbol->name, "__vdso_clock_gettime") ||
	    !strcmp(symbol->name, "__kernel_clock_gettime"))
		read_clock = (int (*)(clockid_t, struct timespec *))luge_binary_at(
			context, symbol->address, 1);
}

void luge_vdso_init(void)
{
	const Elf64_Ehdr *header = (const void *)getauxval(AT_SYSINFO_EHDR);
	struct luge_binary binary;

	/* It is a whole ELF file, which ends with its section headers. */
	if (header && !luge_binary_parse(&binary, header,
					 header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr)))
		luge_binary_each_function(&binary, take_if_clock, &binary);
}

uint64_t luge_os_monotonic_ns(void)
{
	struct timespec now = { 0 };

	if (read_clock)
		read_clock(CLOCK_MONOTONIC, &now);
	else
		luge_system_call(SYS_clock_gettime, CLOCK_MONOTONIC, (long)&now, 0, 0, 0, 0);
	return luge_timespec_ns(now);
}
