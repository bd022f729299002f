#include "runtime/port/linux/dynamic.h"

#include <string.h>
#include <unistd.h>

/* From glibc 2.35 on. It knows an image once the image has been relocated. */
extern int find_object(void *address, void *result) __asm__("_dl_find_object")
	__attribute__((weak));

bool luge_dynamic_is_relocated(const struct luge_image *image)
{
	uint64_t result[16];

	return !find_object || !find_object((void *)image->span.start, result);
}

void luge_dynamic_read(struct luge_dynamic *dynamic, const Elf64_Dyn *entry)
{
	for (; entry->d_tag; entry++) {
		if (entry->d_tag > 0 && entry->d_tag < DT_NUM)
			dynamic->values[entry->d_tag] = entry->d_un.d_val;
		else if (entry->d_tag == DT_RELACOUNT)
			dynamic->relative_count = entry->d_un.d_val;
		else if (entry->d_tag == DT_GNU_HASH)
			dynamic->gnu_hash = entry->d_un.d_val;
		else if (entry->d_tag == DT_VERSYM)
			dynamic->version_numbers = entry->d_un.d_val;
		else if (entry->d_tag == DT_VERNEED)
			dynamic->needed_versions = entry->d_un.d_val;
	}
}

struct luge_dynamic luge_dynamic_of(const struct luge_image *image)
{
	const Elf64_Phdr *segments = image->headers;
	const uintptr_t page = ~((uintptr_t)getpagesize() - 1);
	struct luge_dynamic dynamic = { .image = image };

	for (size_t i = 0; i < image->header_count; i++) {
		const uintptr_t start = image->bias + segments[i].p_vaddr;
		const uintptr_t end = start + segments[i].p_memsz;

		if (segments[i].p_type == PT_GNU_RELRO)
			dynamic.read_only = (struct luge_range){ start & page, end & page };
		if (segments[i].p_type == PT_LOAD && segments[i].p_flags & PF_W)
			dynamic.writable = (struct luge_range){
				dynamic.writable.start ? dynamic.writable.start : start, end
			};
		if (segments[i].p_type == PT_DYNAMIC)
			luge_dynamic_read(&dynamic, (const void *)start);
	}
	return dynamic;
}

/* The loader adds the bias to these entries on some systems and not on others. */
static uintptr_t with_bias(const struct luge_dynamic *dynamic, uintptr_t value)
{
	return value < dynamic->image->bias ? value + dynamic->image->bias : value;
}

uintptr_t luge_dynamic_address(const struct luge_dynamic *dynamic, int tag)
{
	return with_bias(dynamic, dynamic->values[tag]);
}

/* Each needed file has a list of versions. The links of both lists are distances, and 0 ends one.
 */
const char *luge_dynamic_version(const struct luge_dynamic *dynamic, size_t symbol)
{
	if (!dynamic->version_numbers || !dynamic->needed_versions)
		return "";

	const Elf64_Half *numbers = (const void *)with_bias(dynamic, dynamic->version_numbers);

	for (uintptr_t at = with_bias(dynamic, dynamic->needed_versions);;) {
		const Elf64_Verneed *file = (const void *)at;
		const Elf64_Vernaux *version = (const void *)(at + file->vn_aux);

		while (version->vna_other != numbers[symbol] && version->vna_next)
			version = (const void *)((uintptr_t)version + version->vna_next);
		if (version->vna_other == numbers[symbol])
			return (const char *)luge_dynamic_address(dynamic, DT_STRTAB) +
			       version->vna_name;
		if (!file->vn_next)
			return "";
		at += file->vn_next;
	}
}

/* The symbol at that index, if it has that name. */
static const Elf64_Sym *symbol_if_named(const struct luge_dynamic *dynamic, size_t index,
					const char *name)
{
	const Elf64_Sym *symbols = (const void *)luge_dynamic_address(dynamic, DT_SYMTAB);
	const char *names = (const char *)luge_dynamic_address(dynamic, DT_STRTAB);

	return symbols && !strcmp(names + symbols[index].st_name, name) ? &symbols[index] : NULL;
}

void *const *luge_dynamic_slot(const struct luge_dynamic *dynamic, const char *name)
{
	const Elf64_Rela *relocations = (const void *)luge_dynamic_address(dynamic, DT_RELA);
	const size_t count = dynamic->values[DT_RELASZ] / sizeof *relocations;

	for (size_t i = dynamic->relative_count; i < count; i++)
		if (symbol_if_named(dynamic, ELF64_R_SYM(relocations[i].r_info), name))
			return (void *const *)(dynamic->image->bias + relocations[i].r_offset);
	return NULL;
}

/* The same, unless it is a version that only older programs are bound to. */
static const Elf64_Sym *definition_if_named(const struct luge_dynamic *dynamic, size_t index,
					    const char *name)
{
	enum { HIDDEN_VERSION = 0x8000 };
	const Elf64_Half *numbers = (const void *)with_bias(dynamic, dynamic->version_numbers);

	return dynamic->version_numbers && numbers[index] & HIDDEN_VERSION
		       ? NULL
		       : symbol_if_named(dynamic, index, name);
}

/* The table is four counts, a Bloom filter of 64-bit words, the buckets, and a hash for each symbol
 * from the first that it covers. The lowest bit of a hash ends its bucket. */
static const Elf64_Sym *find_by_gnu_hash(const struct luge_dynamic *dynamic, const char *name)
{
	const uint32_t *table = (const void *)with_bias(dynamic, dynamic->gnu_hash);
	const uint32_t bucket_count = table[0];
	const uint32_t first_covered = table[1];
	const uint32_t *buckets = table + 4 + 2 * (size_t)table[2];
	uint32_t hash = 5381;

	for (const char *letter = name; *letter; letter++)
		hash = hash * 33 + (uint8_t)*letter;
	for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index; index++) {
		const Elf64_Sym *symbol = definition_if_named(dynamic, index, name);

		if (symbol || buckets[bucket_count + index - first_covered] & 1)
			return symbol;
	}
	return NULL;
}

static const Elf64_Sym *find_symbol(const struct luge_dynamic *dynamic, const char *name)
{
	if (dynamic->gnu_hash)
		return find_by_gnu_hash(dynamic, name);

	/* The older table's second word is the number of symbols. */
	const uint32_t *table = (const void *)luge_dynamic_address(dynamic, DT_HASH);
	const Elf64_Sym *symbol = NULL;

	for (size_t i = 1; dynamic->values[DT_HASH] && !symbol && i < table[1]; i++)
		symbol = definition_if_named(dynamic, i, name);
	return symbol;
}

struct search {
	const char *name;
	uintptr_t found;
	bool ends_with_libc;
	bool must_be_libcs;
	bool has_ended;
};

static bool defines(const struct luge_dynamic *dynamic, const char *name)
{
	const Elf64_Sym *symbol = find_symbol(dynamic, name);

	return symbol && symbol->st_shndx != SHN_UNDEF;
}

static void look_in(const struct luge_image *image, void *context)
{
	struct search *search = context;

	if (search->found || search->has_ended)
		return;

	const struct luge_dynamic dynamic = luge_dynamic_of(image);
	const Elf64_Sym *symbol = find_symbol(&dynamic, search->name);

	if (symbol && symbol->st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC)
		search->found = image->bias + symbol->st_value;
	search->has_ended = search->ends_with_libc && defines(&dynamic, "__libc_start_main") &&
			    find_symbol(&dynamic, "environ");
	/* Before glibc 2.34, libpthread is a part of it that can come earlier. */
	if (search->found && search->must_be_libcs && !search->has_ended &&
	    !defines(&dynamic, "__pthread_unwind_next")) {
		search->found = 0;
		search->has_ended = true;
	}
}

static luge_callee *find_function(struct search search)
{
	luge_images_each(look_in, &search);
	return (luge_callee *)search.found;
}

luge_callee *luge_dynamic_find_function(const char *name)
{
	return find_function((struct search){ .name = name });
}

luge_callee *luge_dynamic_find_libc_function(const char *name)
{
	return find_function((struct search){ .name = name, .ends_with_libc = true });
}

luge_callee *luge_dynamic_find_unreplaced_function(const char *name)
{
	return find_function(
		(struct search){ .name = name, .ends_with_libc = true, .must_be_libcs = true });
}
