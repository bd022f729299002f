#include "reader/symbols/source_dsym.h"

#include "patcher/binary/parser.h"

#include <libelf.h>

enum { COMMAND_SEGMENT = 0x19, NAME_SIZE = 16 };

struct macho_command {
	uint32_t type, size;
};

struct macho_segment {
	struct macho_command command;
	char name[NAME_SIZE];
	uint64_t address, memory_size, offset, file_size;
	uint32_t most_protection, protection, section_count, flags;
};

struct macho_section {
	char name[NAME_SIZE], segment[NAME_SIZE];
	uint64_t address, size;
	uint32_t offset, alignment, relocations, relocation_count, flags, reserved[3];
};

/* Mach-O spells these with "__" for the dot, and cuts them to 16 bytes. */
static const char names[][sizeof ".debug_str_offsets"] = {
	"",
	".shstrtab",
	".debug_info",
	".debug_abbrev",
	".debug_addr",
	".debug_line",
	".debug_line_str",
	".debug_ranges",
	".debug_rnglists",
	".debug_str",
	".debug_str_offsets",
};

enum { NAMES_SECTION = 1, FIRST_DEBUG_SECTION = 2, SECTION_COUNT = sizeof names / sizeof *names };

static void take_section(const struct luge_binary *binary, const struct macho_section *section,
			 struct luge_span contents[SECTION_COUNT])
{
	const struct luge_span file = { binary->bytes, binary->size };
	const struct luge_span part = luge_span_part(file, section->offset, section->size);

	if (strncmp(section->segment, "__DWARF", NAME_SIZE) != 0 || !part.bytes)
		return;
	for (size_t at = FIRST_DEBUG_SECTION; at < SECTION_COUNT; at++)
		if (!strncmp(section->name + 2, names[at] + 1, NAME_SIZE - 2))
			contents[at] = part;
}

static void find_sections(const struct luge_binary *binary,
			  struct luge_span contents[SECTION_COUNT])
{
	struct macho_command command;
	struct macho_section section;

	for (size_t at = 0; luge_span_read(binary->commands, at, &command, sizeof command) &&
			    command.size >= sizeof command;
	     at += command.size)
		for (size_t row = sizeof(struct macho_segment);
		     command.type == COMMAND_SEGMENT && row + sizeof section <= command.size &&
		     luge_span_read(binary->commands, at + row, &section, sizeof section);
		     row += sizeof section)
			take_section(binary, &section, contents);
}

size_t dsym_wrap_as_elf(const struct luge_binary *binary, char *image)
{
	struct luge_span contents[SECTION_COUNT] = {
		[NAMES_SECTION] = { (const uint8_t *)names, sizeof names },
	};
	Elf64_Shdr sections[SECTION_COUNT] = { { 0 } };
	const Elf64_Ehdr header = {
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
			     EV_CURRENT },
		.e_type = ET_EXEC,
		.e_version = EV_CURRENT,
		.e_shoff = sizeof header,
		.e_ehsize = sizeof header,
		.e_shentsize = sizeof *sections,
		.e_shnum = SECTION_COUNT,
		.e_shstrndx = NAMES_SECTION,
	};
	size_t size = sizeof header + sizeof sections;

	find_sections(binary, contents);
	if (!contents[FIRST_DEBUG_SECTION].size)
		return 0;
	for (size_t at = NAMES_SECTION; at < SECTION_COUNT; at++) {
		if (!contents[at].size)
			continue;
		sections[at] = (Elf64_Shdr){
			.sh_name = (Elf64_Word)(at * sizeof *names),
			.sh_type = at == NAMES_SECTION ? SHT_STRTAB : SHT_PROGBITS,
			.sh_offset = size,
			.sh_size = contents[at].size,
		};
		if (image)
			memcpy(image + size, contents[at].bytes, contents[at].size);
		size += contents[at].size;
	}
	if (image) {
		memcpy(image, &header, sizeof header);
		memcpy(image + sizeof header, sections, sizeof sections);
	}
	return size;
}
