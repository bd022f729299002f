#include "runtime/port/linux/imports.h"

#include "patcher/image/images.h"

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
	bool to_wrappers;
	bool found;
};

struct tables {
	const struct luge_image *image;
	struct luge_range read_only; /* the pages that the loader protected after relocating */
	struct luge_range writable;  /* around the data, those pages included */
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
		if (segments[i].p_type == PT_LOAD && segments[i].p_flags & PF_W)
			tables->writable =
				(struct luge_range){ tables->writable.start ? tables->writable.start
									    : start,
						     start + segments[i].p_memsz };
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
	const bool protected = luge_range_holds(tables->read_only, slot);

	if (protected && mprotect(page, size, PROT_READ | PROT_WRITE))
		return;
	/* Release: a thread that takes the new target sees what was set up for it. */
	__atomic_store_n((luge_callee **)slot, target, __ATOMIC_RELEASE);
	if (protected)
		mprotect(page, size, PROT_READ);
}

static bool redirect_slot(const struct tables *tables, const Elf64_Rela *relocation,
			  const Elf64_Sym *symbol, const struct luge_import *import,
			  bool to_wrapper)
{
	const uint32_t type = ELF64_R_TYPE(relocation->r_info);
	const uintptr_t slot = tables->image->bias + relocation->r_offset;
	const bool is_jump = type == R_X86_64_JUMP_SLOT || type == R_AARCH64_JUMP_SLOT;
	const bool is_stub = symbol->st_shndx == SHN_UNDEF && symbol->st_value;

	if (!luge_range_holds(tables->writable, slot) || slot % sizeof slot ||
	    (is_stub && !is_jump))
		return false;

	luge_callee *now = *(luge_callee **)slot;

	if (now == import->wrapper) {
		if (!to_wrapper)
			write_slot(tables, slot, *import->real);
		return true;
	}
	/* A slot that the lazy binder has yet to fill leads into its own image. Any other may be a
	 * variable that the program has changed, or be bound to an allocator of the image's own. */
	const bool is_unbound = is_jump && luge_range_holds(tables->image->span, (uintptr_t)now);

	if (is_stub && !is_unbound)
		*import->real = now;
	if (!to_wrapper || (is_unbound ? is_stub : now != *import->real))
		return false;
	write_slot(tables, slot, import->wrapper);
	return true;
}

static void redirect_in(const struct tables *tables, int tag, size_t first, size_t size,
			struct redirection *redirection)
{
	const Elf64_Rela *relocations = (const void *)table_address(tables, tag);
	const Elf64_Sym *symbols = (const void *)table_address(tables, DT_SYMTAB);
	const char *names = (const char *)table_address(tables, DT_STRTAB);

	for (size_t i = first; i < size / sizeof *relocations; i++) {
		const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
		const char *name = names + symbol->st_name;

		for (size_t j = 0; j < redirection->count; j++) {
			const struct luge_import *import = &redirection->imports[j];

			if (*name == *import->name && !strcmp(name, import->name))
				redirection->found |=
					redirect_slot(tables, &relocations[i], symbol, import,
						      redirection->to_wrappers);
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

bool luge_imports_redirect(const struct luge_import *imports, size_t count, bool to_wrappers)
{
	struct redirection redirection = { imports, count, to_wrappers, false };

	luge_images_each(redirect_image, &redirection);
	return redirection.found;
}
