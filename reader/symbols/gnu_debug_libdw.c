#include "reader/symbols/gnu_debug.h"

#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

struct elf_file {
	int descriptor;
	Elf *elf; /* NULL if it could not be opened, which libelf's functions accept */
};

static struct elf_file open_elf(const char *path)
{
	const int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	elf_version(EV_CURRENT);
	return (struct elf_file){ descriptor,
				  descriptor < 0 ? NULL
						 : elf_begin(descriptor, ELF_C_READ_MMAP, NULL) };
}

static void close_elf(struct elf_file file)
{
	elf_end(file.elf);
	if (file.descriptor >= 0)
		close(file.descriptor);
}

bool debug_link_read(const char *path, struct debug_link *link)
{
	const struct elf_file file = open_elf(path);
	const char *name = file.elf ? dwelf_elf_gnu_debuglink(file.elf, &link->crc) : NULL;
	const bool has_link =
		name && *name &&
		snprintf(link->name, sizeof link->name, "%s", name) < (int)sizeof link->name;

	close_elf(file);
	return has_link;
}

static bool has_section(const char *path, const char *wanted)
{
	const struct elf_file file = open_elf(path);
	Elf_Scn *section = NULL;
	size_t names = 0;
	bool is_found = false;

	elf_getshdrstrndx(file.elf, &names);
	while (!is_found && (section = elf_nextscn(file.elf, section))) {
		GElf_Shdr header;
		const char *name = gelf_getshdr(section, &header)
					   ? elf_strptr(file.elf, names, header.sh_name)
					   : NULL;

		is_found = name && !strcmp(name, wanted);
	}
	close_elf(file);
	return is_found;
}

/* libdw's own search would ask the servers in DEBUGINFOD_URLS. */
static int find_no_debug_file(Dwfl_Module *module, void **user_data, const char *name,
			      Dwarf_Addr base, const char *path, const char *link, GElf_Word crc,
			      char **found)
{
	(void)module, (void)user_data, (void)name, (void)base;
	(void)path, (void)link, (void)crc, (void)found;
	return -1;
}

struct mini_debug *mini_debug_read(const char *path, luge_symbol_visitor *visit, void *context)
{
	static const Dwfl_Callbacks callbacks = { .find_debuginfo = find_no_debug_file };
	Dwfl *session = has_section(path, ".gnu_debugdata") ? dwfl_begin(&callbacks) : NULL;

	if (!session)
		return NULL;

	/* At base 0 plus its segments' own addresses, the file lies as it was linked. */
	Dwfl_Module *module = dwfl_report_elf(session, path, path, -1, 0, true);

	dwfl_report_end(session, NULL, NULL);
	for (int at = 1, count = dwfl_module_getsymtab(module); at < count; at++) {
		struct luge_symbol symbol = { 0 };
		GElf_Sym row;

		symbol.name = dwfl_module_getsym_info(module, at, &row, &symbol.address, NULL, NULL,
						      NULL);
		if (!symbol.name || !*symbol.name || GELF_ST_TYPE(row.st_info) != STT_FUNC ||
		    row.st_shndx == SHN_UNDEF)
			continue;
		symbol.size = row.st_size;
		symbol.is_global = GELF_ST_BIND(row.st_info) != STB_LOCAL;
		visit(&symbol, context);
	}
	return (struct mini_debug *)session;
}

void mini_debug_close(struct mini_debug *symbols)
{
	dwfl_end((Dwfl *)symbols);
}
