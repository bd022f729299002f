/* 64-bit Mach-O, alone or in a universal file. The layouts are spelt out here because Linux has no
 * headers for them. Universal headers and signatures are big-endian, the rest little-endian. */
#include "patcher/binary/macho.h"

struct file_header {
	uint32_t magic, cpu, cpu_variant, type, command_count, commands_size, flags, reserved;
};

struct segment {
	uint32_t command, command_size;
	char name[16];
	uint64_t address, memory_size, offset, file_size;
	uint32_t widest_protection, protection, section_count, flags;
};

struct section {
	char name[16], segment_name[16];
	uint64_t address, size;
	uint32_t offset, alignment, relocations, relocation_count, flags, reserved[3];
};

struct symbols_command {
	uint32_t command, command_size, offset, count, strings_offset, strings_size;
};

struct symbol {
	uint32_t name;
	uint8_t type, section;
	uint16_t description;
	uint64_t address;
};

#define MAGIC_32 0xfeedfaceu
#define MAGIC_64 0xfeedfacfu
#define MAGIC_UNIVERSAL 0xcafebabeu
#define MAGIC_UNIVERSAL_64 0xcafebabfu
#define MAGIC_CODE_DIRECTORY 0xfade0c02u
#define MAGIC_ENTITLEMENTS 0xfade7171u
#define COMMAND_NEEDED_BY_DYLD 0x80000000u
#define SECTION_HAS_CODE 0x80000400u

enum { CPU_X86_64 = 0x01000007, CPU_ARM64 = 0x0100000c, VARIANT_ARM64E = 2 };
enum { FILE_OBJECT = 1, FILE_EXECUTABLE = 2, FILE_DYLIB = 6, FILE_BUNDLE = 8, FILE_DSYM = 10 };
enum { FLAG_DYNAMIC = 4 };
enum {
	COMMAND_SYMBOLS = 0x2,
	COMMAND_DYLIB = 0xc,
	COMMAND_WEAK_DYLIB = 0x18,
	COMMAND_SEGMENT = 0x19,
	COMMAND_UUID = 0x1b,
	COMMAND_SIGNATURE = 0x1d,
	COMMAND_REEXPORTED_DYLIB = 0x1f,
};
enum { SYMBOL_EXTERNAL = 0x01, SYMBOL_IN_SECTION = 0x0e, SYMBOL_PRIVATE = 0x10 };
enum { SIGNED_HARDENED = 0x10000 };
enum { MAX_SECTIONS = 256 };

/* A Java class has the magic of a universal file, and a version from 45 on in place of a count. */
enum { MAX_PARTS = 44 };

/* Each is 0 beyond the end. */
static uint32_t word_at(struct luge_span span, uint64_t offset)
{
	uint32_t word;

	luge_span_read(span, offset, &word, sizeof word);
	return word;
}

static uint32_t big_word_at(struct luge_span span, uint64_t offset)
{
	return __builtin_bswap32(word_at(span, offset));
}

static uint64_t big_pair_at(struct luge_span span, uint64_t offset)
{
	return (uint64_t)big_word_at(span, offset) << 32 | big_word_at(span, offset + 4);
}

static bool is_universal(struct luge_span file)
{
	const uint32_t magic = big_word_at(file, 0);

	return (magic == MAGIC_UNIVERSAL || magic == MAGIC_UNIVERSAL_64) &&
	       big_word_at(file, 4) <= MAX_PARTS;
}

static bool recognises(struct luge_span file)
{
	return word_at(file, 0) == MAGIC_64 || word_at(file, 0) == MAGIC_32 || is_universal(file);
}

static enum luge_cpu cpu_of(uint32_t cpu)
{
	return cpu == CPU_ARM64 ? LUGE_CPU_ARM64 : LUGE_CPU_X86_64;
}

static bool is_arm64e(uint32_t cpu, uint32_t variant)
{
	return cpu == CPU_ARM64 && (variant & 0xffffff) == VARIANT_ARM64E;
}

/* Higher is better, and 0 is of no use. */
static int rank_part(uint32_t cpu, uint32_t variant)
{
	if (cpu != CPU_X86_64 && cpu != CPU_ARM64)
		return 0;
	return 1 + !is_arm64e(cpu, variant) + 2 * (cpu_of(cpu) == LUGE_HOST_CPU);
}

static const char *choose_part(struct luge_binary *binary)
{
	const struct luge_span file = luge_span_of(binary);
	const bool is_wide = big_word_at(file, 0) == MAGIC_UNIVERSAL_64;
	struct luge_span part = { 0 };
	int best = 0;

	for (uint64_t i = 0; i < big_word_at(file, 4); i++) {
		const struct luge_span row = luge_span_from(file, 8 + i * (is_wide ? 32 : 20));
		const int rank = rank_part(big_word_at(row, 0), big_word_at(row, 4));

		if (rank <= best)
			continue;
		best = rank;
		part = is_wide ? luge_span_part(file, big_pair_at(row, 8), big_pair_at(row, 16))
			       : luge_span_part(file, big_word_at(row, 8), big_word_at(row, 12));
	}
	if (!best)
		return LUGE_BINARY_UNKNOWN_CPU;
	if (!part.bytes)
		return "a part of this universal file lies beyond its end";
	binary->bytes = part.bytes;
	binary->size = part.size;
	return NULL;
}

/* Takes the first command off `*rest`. Returns its type, or 0 at the end and at damage. */
static uint32_t next_command(struct luge_span *rest, struct luge_span *command)
{
	*command = luge_span_part(*rest, 0, word_at(*rest, 4));
	if (command->size < 8)
		return 0;
	*rest = luge_span_from(*rest, command->size);
	return word_at(*command, 0) & ~COMMAND_NEEDED_BY_DYLD;
}

/* `*sections` is the table that follows the segment in its command. */
static bool next_segment(struct luge_span *rest, struct segment *segment,
			 struct luge_span *sections)
{
	struct luge_span command;

	for (uint32_t type; (type = next_command(rest, &command));) {
		if (type == COMMAND_SEGMENT &&
		    luge_span_read(command, 0, segment, sizeof *segment)) {
			*sections = luge_span_part(command, sizeof *segment,
						   segment->section_count * sizeof(struct section));
			return true;
		}
	}
	return false;
}

struct section_walk {
	struct luge_span commands;
	struct luge_span sections;
};

static bool next_section(struct section_walk *walk, struct section *section)
{
	struct segment segment;

	while (!luge_span_read(walk->sections, 0, section, sizeof *section))
		if (!next_segment(&walk->commands, &segment, &walk->sections))
			return false;
	walk->sections = luge_span_from(walk->sections, sizeof *section);
	return true;
}

static struct luge_span from(const struct luge_binary *binary, uint64_t address)
{
	struct luge_span rest = binary->commands;
	struct luge_span sections;
	struct segment segment;

	while (next_segment(&rest, &segment, &sections))
		if (address - segment.address < segment.file_size)
			return luge_span_from(luge_span_part(luge_span_of(binary), segment.offset,
							     segment.file_size),
					      address - segment.address);
	return (struct luge_span){ 0 };
}

/* A signature is a count at 8, then pairs of a slot and the offset of a blob. A blob opens with
 * its magic and size, and a code directory has its flags at 12. */
static void read_signature(struct luge_binary *binary, struct luge_span signature)
{
	const struct luge_span index =
		luge_span_part(signature, 12, (uint64_t)big_word_at(signature, 8) * 8);

	for (size_t at = 0; at < index.size; at += 8) {
		struct luge_span blob = luge_span_from(signature, big_word_at(index, at + 4));

		blob = luge_span_part(blob, 0, big_word_at(blob, 4));
		if (big_word_at(blob, 0) == MAGIC_CODE_DIRECTORY)
			binary->is_hardened |= !!(big_word_at(blob, 12) & SIGNED_HARDENED);
		if (big_word_at(blob, 0) == MAGIC_ENTITLEMENTS)
			binary->entitlements = luge_span_from(blob, 8);
	}
}

static const char *read_commands(struct luge_binary *binary)
{
	const struct luge_span file = luge_span_of(binary);
	struct luge_span rest = binary->commands;
	struct luge_span signature = { 0 };
	struct luge_span command;
	struct symbols_command table = { 0 };

	for (uint32_t type; (type = next_command(&rest, &command));) {
		if (type == COMMAND_SYMBOLS)
			luge_span_read(command, 0, &table, sizeof table);
		if (type == COMMAND_SIGNATURE)
			signature = luge_span_part(file, word_at(command, 8), word_at(command, 12));
		if (type == COMMAND_UUID && command.size >= 24) {
			binary->build_id = command.bytes + 8;
			binary->build_id_size = 16;
		}
	}
	if (rest.size)
		return "its load commands are damaged";
	read_signature(binary, signature);
	binary->symbols = luge_span_part(file, table.offset, table.count * sizeof(struct symbol));
	binary->strings =
		luge_span_strings(luge_span_part(file, table.strings_offset, table.strings_size));
	if (!binary->symbols.bytes || !binary->strings.bytes)
		return "its symbols lie beyond the end of the file";
	return NULL;
}

static const char *read_sections(struct luge_binary *binary)
{
	struct section_walk walk = { .commands = binary->commands };
	struct section section;
	const char *problem = NULL;

	while (!problem && next_section(&walk, &section)) {
		if (!strncmp(section.name, "__luge", sizeof section.name))
			binary->has_runtime = true;
		/* In a dSYM a section has its size but no offset. */
		if (!strncmp(section.name, LUGE_SLED_MAP_SECTION, sizeof section.name) &&
		    section.offset)
			problem = luge_binary_set_map(binary, section.address, section.offset,
						      section.size);
	}
	return problem;
}

static bool is_in_section(const struct symbol *row)
{
	return (row->type & ~(SYMBOL_EXTERNAL | SYMBOL_PRIVATE)) == SYMBOL_IN_SECTION;
}

static bool has_local_symbol(const struct luge_binary *binary)
{
	struct symbol row;

	for (size_t at = 0; luge_span_read(binary->symbols, at, &row, sizeof row); at += sizeof row)
		if (is_in_section(&row) && !(row.type & SYMBOL_EXTERNAL))
			return true;
	return false;
}

static const char *parse(struct luge_binary *binary)
{
	const char *problem = is_universal(luge_span_of(binary)) ? choose_part(binary) : NULL;
	struct file_header header;

	if (problem)
		return problem;
	if (!luge_span_read(luge_span_of(binary), 0, &header, sizeof header))
		return "its Mach-O header is cut short";
	if (header.magic != MAGIC_64 || !rank_part(header.cpu, header.cpu_variant))
		return LUGE_BINARY_UNKNOWN_CPU;
	binary->cpu = cpu_of(header.cpu);
	binary->is_arm64e = is_arm64e(header.cpu, header.cpu_variant);
	if (header.type == FILE_OBJECT) {
		binary->kind = LUGE_BINARY_OBJECT;
		return NULL;
	}
	if (header.type == FILE_EXECUTABLE)
		binary->is_static = !(header.flags & FLAG_DYNAMIC);
	else if (header.type == FILE_DYLIB || header.type == FILE_BUNDLE ||
		 header.type == FILE_DSYM)
		binary->kind = LUGE_BINARY_LIBRARY;
	else
		return "a Mach-O file that is neither an executable nor a library";
	binary->commands =
		luge_span_part(luge_span_of(binary), sizeof header, header.commands_size);
	if (!binary->commands.bytes)
		return "its load commands lie beyond the end of the file";
	problem = read_commands(binary);
	binary->is_stripped = !has_local_symbol(binary);
	return problem ? problem : read_sections(binary);
}

/* Mach-O has no symbol types: a function is a name in a section of code. The file's own header is
 * named as if it stood in the first section, though it lies before it. */
static void each_function(const struct luge_binary *binary, luge_symbol_visitor *visit,
			  void *context)
{
	struct section_walk walk = { .commands = binary->commands };
	struct section section;
	bool is_code[MAX_SECTIONS] = { false };
	uint64_t lowest = UINT64_MAX;
	struct symbol row;

	for (int number = 1; number < MAX_SECTIONS && next_section(&walk, &section); number++) {
		is_code[number] = section.flags & SECTION_HAS_CODE;
		if (is_code[number] && section.address < lowest)
			lowest = section.address;
	}
	for (size_t at = 0; luge_span_read(binary->symbols, at, &row, sizeof row);
	     at += sizeof row) {
		if (!is_in_section(&row) || !is_code[row.section] || row.address < lowest)
			continue;

		const char *name = luge_span_string(binary->strings, row.name);
		const struct luge_symbol symbol = {
			.name = name + (*name == '_'),
			.address = row.address,
			.is_global = row.type & SYMBOL_EXTERNAL,
		};

		/* Names in 'l' and 'L' are the assembler's labels. */
		if (*symbol.name && *name != 'l' && *name != 'L')
			visit(&symbol, context);
	}
}

static void each_library(const struct luge_binary *binary, luge_library_visitor *visit,
			 void *context)
{
	struct luge_span rest = binary->commands;
	struct luge_span command;

	for (uint32_t type; (type = next_command(&rest, &command));) {
		if (type != COMMAND_DYLIB && type != COMMAND_WEAK_DYLIB &&
		    type != COMMAND_REEXPORTED_DYLIB)
			continue;

		const char *name =
			luge_span_string(luge_span_strings(command), word_at(command, 8));

		if (*name)
			visit(name, context);
	}
}

const struct luge_binary_parser luge_macho_parser = {
	.recognises = recognises,
	.parse = parse,
	.each_function = each_function,
	.each_library = each_library,
	.from = from,
};
