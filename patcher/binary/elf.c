/* 64-bit little-endian ELF. The layouts are spelt out here because macOS has no <elf.h>. */
#include "patcher/binary/elf.h"

#include "common/attach.h"

struct file_header {
	uint8_t magic[4], word_size, byte_order, identity[10];
	uint16_t type, machine;
	uint32_t version;
	uint64_t entry, segments_offset, sections_offset;
	uint32_t flags;
	uint16_t size, segment_size, segment_count, section_size, section_count, names_section;
};

struct segment {
	uint32_t type, flags;
	uint64_t offset, address, physical_address, file_size, memory_size, alignment;
};

struct section {
	uint32_t name, type;
	uint64_t flags, address, offset, size;
	uint32_t link, info;
	uint64_t alignment, entry_size;
};

struct symbol {
	uint32_t name;
	uint8_t info, other;
	uint16_t section;
	uint64_t address, size;
};

struct note {
	uint32_t name_size, size, type;
};

struct dynamic_entry {
	uint64_t tag, value;
};

enum { WORDS_64_BIT = 2, BYTES_LITTLE_ENDIAN = 1 };
enum { FILE_OBJECT = 1, FILE_EXECUTABLE = 2, FILE_SHARED = 3 };
enum { MACHINE_X86_64 = 62, MACHINE_ARM64 = 183 };
enum { SEGMENT_LOAD = 1, SEGMENT_DYNAMIC = 2, SEGMENT_INTERPRETER = 3, SEGMENT_NOTE = 4 };
enum { SECTION_SYMBOLS = 2, SECTION_NOTE = 7, SECTION_NO_BYTES = 8, SECTION_DYNAMIC_SYMBOLS = 11 };
enum { SECTION_RELOCATIONS = 4 };
enum { SECTION_IS_WRITABLE = 1, SECTION_IS_LOADED = 2, SECTION_IS_CODE = 4 };
enum { INDEX_IN_SECTION_0 = 0xffff };
enum { SYMBOL_FUNCTION = 2, BINDING_LOCAL = 0 };
enum { NOTE_BUILD_ID = 3 };
enum { TAG_NEEDED = 1, TAG_STRINGS = 5, TAG_STRINGS_SIZE = 10, TAG_SONAME = 14 };
enum { TAG_TEXT_RELOCATIONS = 22, TAG_FLAGS = 30, FLAG_TEXT_RELOCATIONS = 4 };
enum { TAG_FLAGS_1 = 0x6ffffffb, FLAG_1_PIE = 0x08000000 };

static bool recognises(struct luge_span file)
{
	return file.size >= 4 && !memcmp(file.bytes, "\177ELF", 4);
}

static bool segment_at(const struct luge_binary *binary, size_t index, struct segment *segment)
{
	return luge_span_read(binary->commands, index * sizeof *segment, segment, sizeof *segment);
}

static bool section_at(struct luge_span table, uint64_t index, struct section *section)
{
	return luge_span_read(table, index * sizeof *section, section, sizeof *section);
}

static struct luge_span segment_bytes(const struct luge_binary *binary,
				      const struct segment *segment)
{
	return luge_span_part(luge_span_of(binary), segment->offset, segment->file_size);
}

static struct luge_span section_bytes(const struct luge_binary *binary,
				      const struct section *section)
{
	return luge_span_part(luge_span_of(binary), section->offset, section->size);
}

static bool find_segment(const struct luge_binary *binary, uint32_t type, struct segment *segment)
{
	for (size_t i = 0; segment_at(binary, i, segment); i++)
		if (segment->type == type)
			return true;
	return false;
}

static struct luge_span from(const struct luge_binary *binary, uint64_t address)
{
	struct segment segment;

	for (size_t i = 0; segment_at(binary, i, &segment); i++) {
		const uint64_t distance = address - segment.address;

		if (segment.type == SEGMENT_LOAD && distance < segment.file_size)
			return luge_span_from(segment_bytes(binary, &segment), distance);
	}
	return (struct luge_span){ 0 };
}

static struct luge_span dynamic_table(const struct luge_binary *binary)
{
	struct segment segment;

	if (!find_segment(binary, SEGMENT_DYNAMIC, &segment))
		return (struct luge_span){ 0 };
	return segment_bytes(binary, &segment);
}

/* Takes `*table` past its next entry with this tag. */
static bool next_dynamic(struct luge_span *table, uint64_t tag, uint64_t *value)
{
	struct dynamic_entry entry;

	while (luge_span_read(*table, 0, &entry, sizeof entry) && entry.tag) {
		*table = luge_span_from(*table, sizeof entry);
		if (entry.tag == tag) {
			*value = entry.value;
			return true;
		}
	}
	return false;
}

/* 0 if the tag is absent. */
static uint64_t dynamic_value(struct luge_span table, uint64_t tag)
{
	uint64_t value = 0;

	next_dynamic(&table, tag, &value);
	return value;
}

static bool is_named(struct luge_span name, const char *text)
{
	return name.size == strlen(text) + 1 && !memcmp(name.bytes, text, name.size);
}

/* `*budget` bounds the work, since a damaged file can name the same notes any number of times. */
static void read_notes(struct luge_binary *binary, struct luge_span notes, uint64_t alignment,
		       unsigned *budget)
{
	const uint64_t padding = alignment == 8 ? 7 : 3;
	struct note note;

	for (; *budget && luge_span_read(notes, 0, &note, sizeof note); --*budget) {
		const uint64_t start = (sizeof note + note.name_size + padding) & ~padding;
		const struct luge_span name = luge_span_part(notes, sizeof note, note.name_size);
		const struct luge_span data = luge_span_part(notes, start, note.size);

		if (note.type == LUGE_NOTE_RUNTIME && is_named(name, "luge"))
			binary->has_runtime = true;
		if (note.type == NOTE_BUILD_ID && is_named(name, "GNU") && data.size) {
			binary->build_id = data.bytes;
			binary->build_id_size = data.size;
		}
		notes = luge_span_from(notes, (start + note.size + padding) & ~padding);
	}
}

/* A separate debug file keeps its notes as sections, while its segments may point anywhere. */
static void read_all_notes(struct luge_binary *binary, struct luge_span sections)
{
	unsigned budget = 1 << 16;
	struct segment segment;
	struct section section;

	for (size_t i = 0; segment_at(binary, i, &segment); i++)
		if (segment.type == SEGMENT_NOTE)
			read_notes(binary, segment_bytes(binary, &segment), segment.alignment,
				   &budget);
	for (size_t i = 0; section_at(sections, i, &section); i++)
		if (section.type == SECTION_NOTE)
			read_notes(binary, section_bytes(binary, &section), section.alignment,
				   &budget);
}

static void classify(struct luge_binary *binary, uint16_t type)
{
	const struct luge_span dynamic = dynamic_table(binary);
	struct luge_span rest = dynamic;
	struct segment segment;
	const bool has_interpreter = find_segment(binary, SEGMENT_INTERPRETER, &segment);
	uint64_t unused;

	binary->is_fixed = type == FILE_EXECUTABLE;
	binary->has_text_relocations = next_dynamic(&rest, TAG_TEXT_RELOCATIONS, &unused) ||
				       dynamic_value(dynamic, TAG_FLAGS) & FLAG_TEXT_RELOCATIONS;

	/* Older linkers leave the PIE flag out, and a library such as libc has an interpreter. */
	if (type == FILE_EXECUTABLE || dynamic_value(dynamic, TAG_FLAGS_1) & FLAG_1_PIE ||
	    (has_interpreter && !dynamic_value(dynamic, TAG_SONAME)))
		binary->is_static = !has_interpreter;
	else
		binary->kind = LUGE_BINARY_LIBRARY;
}

static bool find_symbols(struct luge_binary *binary, struct luge_span sections, uint32_t type)
{
	struct section section;

	for (size_t i = 0; section_at(sections, i, &section); i++) {
		if (section.type == type) {
			binary->symbols = section_bytes(binary, &section);
			section_at(sections, section.link, &section);
			binary->strings = luge_span_strings(section_bytes(binary, &section));
			return binary->symbols.size && binary->strings.size;
		}
	}
	return false;
}

static const char *find_map(struct luge_binary *binary, struct luge_span sections,
			    uint32_t names_index)
{
	struct section section;

	section_at(sections, names_index, &section);

	const struct luge_span names = luge_span_strings(section_bytes(binary, &section));

	if (!names.size)
		return "its section names are damaged";
	binary->sections = sections;
	binary->section_names = names;
	for (size_t i = 0; section_at(sections, i, &section); i++)
		if (section.type != SECTION_NO_BYTES && section.size &&
		    !strcmp(luge_span_string(names, section.name), LUGE_SLED_MAP_SECTION))
			return luge_binary_set_map(binary, section.address, section.offset,
						   section.size);
	return NULL;
}

static const char *read_sections(struct luge_binary *binary, const struct file_header *header)
{
	struct luge_span table = luge_span_from(luge_span_of(binary), header->sections_offset);
	struct section first;

	/* Numbers too large for the file header stand in section 0. */
	section_at(table, 0, &first);

	const uint64_t count = header->section_count ? header->section_count : first.size;

	if (!count || count > table.size / sizeof first)
		return "its section headers lie beyond the end of the file";
	if (header->section_size != sizeof first)
		return "its section headers have an unknown size";
	table.size = count * sizeof first;
	read_all_notes(binary, table);
	binary->is_stripped = !find_symbols(binary, table, SECTION_SYMBOLS);
	if (binary->is_stripped)
		find_symbols(binary, table, SECTION_DYNAMIC_SYMBOLS);
	return find_map(binary, table,
			header->names_section == INDEX_IN_SECTION_0 ? first.link
								    : header->names_section);
}

static void each_library(const struct luge_binary *binary, luge_library_visitor *visit,
			 void *context)
{
	struct luge_span table = dynamic_table(binary);
	const struct luge_span strings =
		luge_span_strings(luge_span_part(from(binary, dynamic_value(table, TAG_STRINGS)), 0,
						 dynamic_value(table, TAG_STRINGS_SIZE)));
	uint64_t name;

	while (next_dynamic(&table, TAG_NEEDED, &name))
		if (*luge_span_string(strings, name))
			visit(luge_span_string(strings, name), context);
}

/* glibc's is libc.so.6. */
static void note_musl(const char *library, void *found)
{
	*(bool *)found |= !strcmp(library, "libc.so") || !strncmp(library, "libc.musl-", 10);
}

static bool is_for_musl(const struct luge_binary *binary)
{
	struct segment segment;
	bool found = false;

	if (find_segment(binary, SEGMENT_INTERPRETER, &segment))
		return strstr(
			luge_span_string(luge_span_strings(segment_bytes(binary, &segment)), 0),
			"ld-musl-");
	each_library(binary, note_musl, &found);
	return found;
}

static const char *parse(struct luge_binary *binary)
{
	struct file_header header;

	if (!luge_span_read(luge_span_of(binary), 0, &header, sizeof header))
		return "its ELF header is cut short";
	if (header.word_size != WORDS_64_BIT || header.byte_order != BYTES_LITTLE_ENDIAN ||
	    (header.machine != MACHINE_X86_64 && header.machine != MACHINE_ARM64))
		return LUGE_BINARY_UNKNOWN_CPU;
	binary->cpu = header.machine == MACHINE_ARM64 ? LUGE_CPU_ARM64 : LUGE_CPU_X86_64;
	if (header.type == FILE_OBJECT) {
		binary->kind = LUGE_BINARY_OBJECT;
		return NULL;
	}
	if (header.type != FILE_EXECUTABLE && header.type != FILE_SHARED)
		return "an ELF file that is neither an executable nor a library";
	if (header.segment_size != sizeof(struct segment))
		return "its program headers have an unknown size";
	binary->commands = luge_span_part(luge_span_of(binary), header.segments_offset,
					  header.segment_count * sizeof(struct segment));
	if (!binary->commands.bytes)
		return "its program headers lie beyond the end of the file";
	classify(binary, header.type);
	binary->is_for_musl = is_for_musl(binary);
	if (header.sections_offset)
		return read_sections(binary, &header);
	binary->lacks_sections = binary->is_stripped = true;
	read_all_notes(binary, (struct luge_span){ 0 });
	return NULL;
}

static void each_function(const struct luge_binary *binary, luge_symbol_visitor *visit,
			  void *context)
{
	struct symbol row;

	for (size_t at = 0; luge_span_read(binary->symbols, at, &row, sizeof row);
	     at += sizeof row) {
		if ((row.info & 15) != SYMBOL_FUNCTION || !row.section)
			continue;

		const struct luge_symbol symbol = {
			.name = luge_span_string(binary->strings, row.name),
			.address = row.address,
			.size = row.size,
			.is_global = row.info >> 4 != BINDING_LOCAL,
		};

		if (*symbol.name)
			visit(&symbol, context);
	}
}

void luge_elf_each_section(const struct luge_binary *binary, luge_section_visitor *visit,
			   void *context)
{
	struct section row;

	for (size_t i = 0; section_at(binary->sections, i, &row); i++) {
		const struct luge_section section = {
			.name = luge_span_string(binary->section_names, row.name),
			.address = row.address,
			.contents = section_bytes(binary, &row),
			.is_code = row.flags & SECTION_IS_CODE,
			.may_hold_addresses = binary->is_fixed || row.flags & SECTION_IS_WRITABLE ||
					      row.type == SECTION_RELOCATIONS,
		};

		if (row.flags & SECTION_IS_LOADED && row.type != SECTION_NO_BYTES &&
		    section.contents.size)
			visit(&section, context);
	}
}

const struct luge_binary_parser luge_elf_parser = {
	.recognises = recognises,
	.parse = parse,
	.each_function = each_function,
	.each_library = each_library,
	.from = from,
};
