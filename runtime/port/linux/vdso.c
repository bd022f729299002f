#include "runtime/port/linux/vdso.h"

#include "patcher/binary/binary.h"

#include <elf.h>
#include <sys/auxv.h>

luge_clock_reader *luge_vdso_clock_gettime;

static void take_if_clock(const struct luge_symbol *symbol, void *context)
{
	if (!strcmp(symbol->name, "__vdso_clock_gettime") ||
	    !strcmp(symbol->name, "__kernel_clock_gettime"))
		luge_vdso_clock_gettime =
			(luge_clock_reader *)luge_binary_at(context, symbol->address, 1);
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
