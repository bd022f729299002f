#include "runtime/linux/imports.h"

#include "patcher/image.h"

#include <elf.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* From glibc 2.35 on. It knows an image once the image has been relocated. */
extern int find_object(void *address, void *result) __asm__("_dl_find_object")
	__attribute__((weak));

struct redirection {
	const struct luge_import *imports;
	size_t count;
};

struct tables {
	const struct luge_image *image;
	struct luge_range read_only; /* the pages that the loader protected after relocating */
	uint64_t dynamic[DT_NUM];
	uint64_t relative_count;
};

/* Another thread may be in the middle of loading it; it is then seen again before it runs. */
static bool is_relocated(const struct luge_image *image)
{
	uint64_t result[16];

	return !find_object || !find_object((void *)image->span.start, result);
}

/* The loader adds the bias to these entries on some systems and not on others. */
static uintptr_t table_address(const struct tables *tables, int tag)
{
	const uintptr_t value = tables->dynamic[tag];

	return value < tables->image->bias ? value + tables->image->bias : value;
}

static void read_tables(struct tables *tables)
{
	const struct luge_image *image = tables->image;
	const Elf64_Phdr *segments = image->headers;
	const uintptr_t page = ~((uintptr_t)getpagesize() - 1);

	for (size_t i = 0; i < image->header_count; i++) {
		const uintptr_t start = image->bias + segments[i].p_vaddr;

		if (segments[i].p_type == PT_GNU_RELRO)
			tables->read_only =
				(struct luge_range){ start & page,
						     (start + segments[i].p_memsz) & page };
		if (segments[i].p_type != PT_DYNAMIC)
			continue;
		for (const Elf64_Dyn *entry = (const void *)start; entry->d_tag; entry++) {
			if (entry->d_tag > 0 && entry->d_tag < DT_NUM)
				tables->dynamic[entry->d_tag] = entry->d_un.d_val;
			else if (entry->d_tag == DT_RELACOUNT)
				tables->relative_count = entry->d_un.d_val;
		}
	}
}

static void write_slot(const struct tables *tables, uintptr_t slot, luge_callee *target)
{
	const size_t size = (size_t)getpagesize();
	void *page = (void *)(slot & ~(size - 1));
	const bool protected = slot >= tables->read_only.start && slot < tables->read_only.end;

	if (*(luge_callee **)slot == target ||
	    (protected && mprotect(page, size, PROT_READ | PROT_WRITE)))
		return;
	/* Release: a thread that takes the new target sees what was set up for it. */
	__atomic_store_n((luge_callee **)slot, target, __ATOMIC_RELEASE);
	if (protected)
		mprotect(page, size, PROT_READ);
}

static bool fills_address_table(uint32_t type)
{
	return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT ||
	       type == R_AARCH64_JUMP_SLOT || type == R_AARCH64_GLOB_DAT;
}

static void redirect_in(const struct tables *tables, int tag, size_t first, size_t size,
			const struct redirection *redirection)
{
	const Elf64_Rela *relocations = (const void *)table_address(tables, tag);
	const Elf64_Sym *symbols = (const void *)table_address(tables, DT_SYMTAB);
	const char *names = (const char *)table_address(tables, DT_STRTAB);

	for (size_t i = first; i < size / sizeof *relocations; i++) {
		const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
		const char *name = names + symbol->st_name;

		/* An undefined symbol with a value is a stub that stands for the function in the
		 * whole process. A target that calls the function would come back through its slot.
		 */
		if (!fills_address_table(ELF64_R_TYPE(relocations[i].r_info)) ||
		    (symbol->st_shndx == SHN_UNDEF && symbol->st_value))
			continue;
		for (size_t j = 0; j < redirection->count; j++) {
			const struct luge_import *import = &redirection->imports[j];

			if (*name == *import->name && !strcmp(name, import->name))
				write_slot(tables, tables->image->bias + relocations[i].r_offset,
					   import->target);
		}
	}
}

static void redirect_image(const struct luge_image *image, void *context)
{
	struct tables tables = { .image = image };

	if (!is_relocated(image))
		return;
	read_tables(&tables);
	redirect_in(&tables, DT_JMPREL, 0, tables.dynamic[DT_PLTRELSZ], context);
	redirect_in(&tables, DT_RELA, tables.relative_count, tables.dynamic[DT_RELASZ], context);
}

void luge_imports_redirect(const struct luge_import *imports, size_t count)
{
	struct redirection redirection = { imports, count };

	luge_images_each(redirect_image, &redirection);
}
