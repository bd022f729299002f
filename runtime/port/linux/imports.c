#include "runtime/port/linux/imports.h"

#include "runtime/port/linux/dynamic.h"
#include "runtime/port/linux/libc.h"

#include <elf.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct redirection {
	const struct luge_import *imports;
	size_t count;
	bool needs_glibc_version;
	bool to_wrappers;
	bool found;
	bool is_early; /* an image has yet to be relocated */
};

static void write_slot(const struct luge_dynamic *tables, uintptr_t slot, luge_callee *target)
{
	const size_t size = (size_t)getpagesize();
	void *page = (void *)(slot & ~(size - 1));
	const bool protected = luge_range_holds(tables->read_only, slot);

	if (protected && mprotect(page, size, PROT_READ | PROT_WRITE))
		return;
	/* Release: a thread that takes the new target sees what was set up for it. */
	__atomic_store_n((luge_callee **)slot, target, __ATOMIC_RELEASE);
	if (protected && !luge_libc_may_write_relro(tables->image->span))
		mprotect(page, size, PROT_READ);
}

/* Such as "2.2.5", or NULL if it asks for no version of glibc's. */
static const char *glibc_release(const struct luge_dynamic *tables, const Elf64_Rela *relocation)
{
	const char *version = luge_dynamic_version(tables, ELF64_R_SYM(relocation->r_info));

	return strncmp(version, "GLIBC_", strlen("GLIBC_")) != 0 ? NULL
								 : version + strlen("GLIBC_");
}

/* glibc keeps older versions of these, which behave otherwise than those that the wrappers call. */
static bool is_old_version(const struct luge_import *import, const char *release)
{
	if (!release)
		return false;
	if (!strncmp(import->name, "posix_spawn", strlen("posix_spawn")) ||
	    !strncmp(import->name, "pthread_cond_", strlen("pthread_cond_")))
		return !strcmp(release, "2.2.5");
	return !strcmp(import->name, "quick_exit") &&
	       (!strcmp(release, "2.10") || !strcmp(release, "2.17"));
}

static bool redirect_slot(const struct luge_dynamic *tables, const Elf64_Rela *relocation,
			  const Elf64_Sym *symbol, const struct luge_import *import,
			  struct redirection *redirection)
{
	const bool to_wrapper = redirection->to_wrappers;
	const uint32_t type = ELF64_R_TYPE(relocation->r_info);
	const uintptr_t slot = tables->image->bias + relocation->r_offset;
	const bool is_jump = type == R_X86_64_JUMP_SLOT || type == R_AARCH64_JUMP_SLOT;
	const bool is_stub = symbol->st_shndx == SHN_UNDEF && symbol->st_value;
	const char *release = glibc_release(tables, relocation);

	if (!luge_range_holds(tables->writable, slot) || slot % sizeof slot ||
	    (is_stub && !is_jump) || (redirection->needs_glibc_version && !release))
		return false;

	luge_callee *now = *(luge_callee **)slot;

	/* Where the loader cannot say, the sign is a slot that is still as it was linked. */
	if (tables->image->bias && (uintptr_t)now < tables->image->span.end - tables->image->bias)
		redirection->is_early = true;
	if (now == import->wrapper) {
		if (!to_wrapper)
			write_slot(tables, slot, *import->real);
		return true;
	}
	/* A slot that the lazy binder has yet to fill leads into its own image. Any other may be a
	 * variable that the program has changed, or be bound to an allocator of the image's own. */
	const bool is_unbound = is_jump && luge_range_holds(tables->image->span, (uintptr_t)now);
	const bool real_is_stub =
		is_stub && (uintptr_t)*import->real == tables->image->bias + symbol->st_value;

	if (real_is_stub && !is_unbound)
		*import->real = now;
	if (!to_wrapper ||
	    (is_unbound ? real_is_stub || is_old_version(import, release) : now != *import->real))
		return false;
	write_slot(tables, slot, import->wrapper);
	return true;
}

static void redirect_in(const struct luge_dynamic *tables, int tag, size_t first, size_t size,
			struct redirection *redirection)
{
	const Elf64_Rela *relocations = (const void *)luge_dynamic_address(tables, tag);
	const Elf64_Sym *symbols = (const void *)luge_dynamic_address(tables, DT_SYMTAB);
	const char *names = (const char *)luge_dynamic_address(tables, DT_STRTAB);

	for (size_t i = first; i < size / sizeof *relocations; i++) {
		const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
		const char *name = names + symbol->st_name;

		for (size_t j = 0; j < redirection->count; j++) {
			const struct luge_import *import = &redirection->imports[j];

			if (*name == *import->name && !strcmp(name, import->name) && *import->real)
				redirection->found |= redirect_slot(tables, &relocations[i], symbol,
								    import, redirection);
		}
	}
}

static void redirect_image(const struct luge_image *image, void *context)
{
	struct redirection *redirection = context;

	if (!luge_dynamic_is_relocated(image)) {
		redirection->is_early = true;
		return;
	}

	const struct luge_dynamic tables = luge_dynamic_of(image);

	redirect_in(&tables, DT_JMPREL, 0, tables.values[DT_PLTRELSZ], redirection);
	redirect_in(&tables, DT_RELA, tables.relative_count, tables.values[DT_RELASZ], redirection);
}

bool luge_imports_redirect(struct luge_imports_state *state, const struct luge_import *imports,
			   size_t count, bool to_wrappers)
{
	struct redirection redirection = { .imports = imports,
					   .count = count,
					   .needs_glibc_version = state->needs_glibc_version,
					   .to_wrappers = to_wrappers };

	if (state->is_to_wrappers != to_wrappers)
		*state = (struct luge_imports_state){ .needs_glibc_version =
							      state->needs_glibc_version,
						      .is_to_wrappers = to_wrappers };

	struct luge_image_mark mark = state->done;

	luge_images_each_since(&mark, redirect_image, &redirection);
	if (!redirection.is_early)
		state->done = mark;
	return state->found |= redirection.found;
}
