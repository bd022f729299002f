/* luge list: the functions that have sleds, in the order and with the ids of llvm-xray, or else
 * those that can be given some. */
#include "cli/commands/commands.h"
#include "cli/core/memory.h"
#include "cli/core/message.h"
#include "cli/core/output.h"
#include "cli/core/terminal.h"
#include "cli/core/text.h"
#include "cli/detour/listing.h"
#include "cli/inspect/decoder.h"
#include "cli/inspect/diagnose.h"
#include "cli/record/capture.h"
#include "common/path.h"
#include "reader/base/order.h"
#include "reader/base/quantity.h"
#include "reader/symbols/demangle.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { FLAG_DISASM = 1, FLAG_CAPTURE };
enum { BYTES_COLUMN = 33, LONGEST_INSTRUCTION = 15, NARROWEST_NAME = 20 };

/* One function's rows in the map. */
struct run {
	size_t id;
	size_t first;
	size_t end;
	uint64_t address;
};

static const char *kind_name(unsigned kind)
{
	static const char *const names[LUGE_SLED_KINDS] = {
		[LUGE_SLED_ENTRY] = "entry",         [LUGE_SLED_EXIT] = "exit",
		[LUGE_SLED_TAIL] = "tail",           [LUGE_SLED_ENTRY_ARGUMENT] = "entry+arg",
		[LUGE_SLED_CUSTOM_EVENT] = "custom", [LUGE_SLED_TYPED_EVENT] = "typed",
	};

	return kind < LUGE_SLED_KINDS ? names[kind] : "unknown";
}

/* As in a trace, one without a symbol goes by its module and address. */
static char *name_at(const struct binary_file *file, uint64_t address)
{
	const struct luge_symbol *symbol = binary_file_function(file, address);

	if (!symbol)
		return format_text("%s+0x%" PRIx64, base_name(file->path), address);

	char *name;

	if (!demangle(symbol->name, &name))
		fail(OUT_OF_MEMORY);
	return name ? name : format_text("%s", symbol->name);
}

/* `taken` columns of the line are used. A pipe gets the whole name. */
static void print_name(const struct binary_file *file, uint64_t address, size_t taken)
{
	const size_t width = terminal_width();
	char *name = name_at(file, address);

	if (width >= taken + NARROWEST_NAME) {
		char *fitted = text_fit_name(name, width - taken);

		fputs(fitted, stdout);
		free(fitted);
	} else {
		text_print(stdout, name);
	}
	free(name);
}

static void print_row(const struct binary_file *file, const struct run *run)
{
	size_t counts[LUGE_SLED_KINDS + 1] = { 0 };

	for (size_t i = run->first; i < run->end; i++) {
		const uint8_t kind = luge_sled_at(&file->binary.sleds, i).kind;

		counts[kind < LUGE_SLED_KINDS ? kind : LUGE_SLED_KINDS]++;
	}

	const int taken =
		printf("%6zu  %#11" PRIx64 "  %5zu  %4zu  %4zu  %5zu  ", run->id, run->address,
		       counts[LUGE_SLED_ENTRY] + counts[LUGE_SLED_ENTRY_ARGUMENT],
		       counts[LUGE_SLED_EXIT], counts[LUGE_SLED_TAIL],
		       counts[LUGE_SLED_CUSTOM_EVENT] + counts[LUGE_SLED_TYPED_EVENT]);

	print_name(file, run->address, taken);
	putchar('\n');
}

/* Where the symbol gives no size, the function is taken to reach the next one, or failing that to
 * end with its last sled. */
static uint64_t end_of(const struct binary_file *file, const struct run *run)
{
	const struct luge_symbol *symbol = binary_file_function(file, run->address);

	if (symbol && symbol->size)
		return symbol->address + symbol->size;
	if (symbol && symbol + 1 < file->functions + file->function_count)
		return symbol[1].address;
	return luge_sled_at(&file->binary.sleds, run->end - 1).address +
	       (file->binary.cpu == LUGE_CPU_ARM64 ? 36 : 11);
}

/* Returns its size, or 0 if the file has no code there. It may not reach beyond `limit`. */
static size_t print_instruction(const struct binary_file *file, uint64_t address, uint64_t limit)
{
	const bool is_arm64 = file->binary.cpu == LUGE_CPU_ARM64;
	const size_t least = is_arm64 ? 4 : 1;
	struct luge_span code = { .size = limit - address };
	struct instruction instruction;

	if (code.size > LONGEST_INSTRUCTION)
		code.size = LONGEST_INSTRUCTION;
	while (code.size >= least &&
	       !(code.bytes = luge_binary_at(&file->binary, address, code.size)))
		code.size--;
	if (!code.bytes)
		return 0;
	if (!decoder_read(code, address, &instruction))
		instruction = (struct instruction){ .size = least, .text = "(unknown)" };

	int taken = printf("  %8" PRIx64 "  ", address);
	const int column = taken + (is_arm64 ? 13 : BYTES_COLUMN);

	for (size_t i = 0; i < instruction.size; i++)
		taken += printf("%02x ", code.bytes[i]);
	taken += printf("%*s%s", taken < column ? column - taken : 0, "", instruction.text);
	if (instruction.target && binary_file_function(file, instruction.target)) {
		fputs(" <", stdout);
		print_name(file, instruction.target, taken + 3);
		putchar('>');
	}
	putchar('\n');
	return instruction.size;
}

/* Decoding starts afresh at each sled, in case an instruction before it was not understood. */
static void print_code(const struct binary_file *file, uint64_t from, uint64_t to)
{
	for (size_t size = 1; from < to && size; from += size)
		size = print_instruction(file, from, to);
}

static void print_sled(struct luge_sled sled)
{
	printf("  %s; %s sled at %#" PRIx64 "%s\n", terminal_style(STYLE_CYAN),
	       kind_name(sled.kind), sled.address, terminal_style(STYLE_PLAIN));
}

/* Of a cold part it shows only the sleds, each with its first instruction. */
static void print_disassembly(const struct binary_file *file, const struct run *run)
{
	const uint64_t end = end_of(file, run);
	uint64_t at = run->address;

	printf("%s%s", run->first ? "\n" : "", terminal_style(STYLE_BOLD));
	print_name(file, run->address, printf("%zu ", run->id) + 1);
	printf(":%s\n", terminal_style(STYLE_PLAIN));
	for (size_t i = run->first; i < run->end; i++) {
		const struct luge_sled sled = luge_sled_at(&file->binary.sleds, i);

		if (sled.address < run->address || sled.address >= end)
			continue;
		print_code(file, at, sled.address);
		at = greatest(at, sled.address);
		print_sled(sled);
	}
	print_code(file, at, end);
	for (size_t i = run->first; i < run->end; i++) {
		const struct luge_sled sled = luge_sled_at(&file->binary.sleds, i);

		if (sled.address >= run->address && sled.address < end)
			continue;
		print_sled(sled);
		print_instruction(file, sled.address, sled.address + LONGEST_INSTRUCTION);
	}
}

/* Returns how many functions there are. */
static size_t print_map(const struct binary_file *file, bool disassemble)
{
	const struct luge_sled_map *map = &file->binary.sleds;
	const char *problem = disassemble ? decoder_start(file->binary.cpu) : NULL;
	struct run run = { 0 };

	if (problem)
		fail("--disasm has no decoder: %s", problem);
	if (!disassemble)
		printf("%s    id      address  entry  exit  tail  event  function%s\n",
		       terminal_style(STYLE_BOLD), terminal_style(STYLE_PLAIN));
	while (run.end < map->count) {
		run = (struct run){ run.id + 1, run.end, luge_sled_run_end(map, run.end),
				    luge_sled_at(map, run.end).function };
		(disassemble ? print_disassembly : print_row)(file, &run);
		output_check(stdout);
	}
	return run.id;
}

static void print_skipped(const struct binary_file *file, const struct code *code)
{
	for (const struct region *each = code->regions; each < code->regions + code->region_count;
	     each++) {
		if (!code_is_listed(code, each) || !each->doubt)
			continue;

		const char *reason = doubt_text(each->doubt);
		const int taken = printf("%6s  %#11" PRIx32 "  %5d  %4d  %4d  %5d  ", "-",
					 each->start, 0, 0, 0, 0);

		print_name(file, each->start, taken + strlen(reason) + strlen("  (skipped: )"));
		printf("  (skipped: %s)\n", reason);
		output_check(stdout);
	}
}

static int list_without_sleds(const char *path, bool disassemble)
{
	struct analysis *analysis = analysis_make(path, path);

	if (analysis->refusal)
		fail("%s has no sleds, and cannot be traced without, since it %s", path,
		     analysis->refusal);

	const struct binary_file file = listing_of(analysis);
	const size_t count = print_map(&file, disassemble);
	char *counts = analysis_describe(analysis);

	if (!disassemble)
		print_skipped(&file, &analysis->code);
	fflush(stdout);
	remark("%s has no sleds, but 'luge record%s%s' can trace %s", path,
	       luge_binary_is_traced_unasked(&file.binary) ? "" : " --module ",
	       luge_binary_is_traced_unasked(&file.binary) ? "" : analysis->name, counts);
	free(counts);
	free(file.sled_rows);
	analysis_free(analysis);
	return count ? EXIT_DONE : EXIT_FAILED;
}

static int list_file(const struct binary_file *file, bool disassemble)
{
	const struct luge_sled_map *map = &file->binary.sleds;
	struct read_error error;

	if (!binary_file_check_map(file, &error))
		fail("%s", error.text);
	if (!map->count && file->binary.format == LUGE_BINARY_ELF &&
	    file->binary.kind != LUGE_BINARY_OBJECT && !file->binary.lacks_sections)
		return list_without_sleds(file->path, disassemble);
	if (!map->count) {
		diagnose_file(file, remark_finding, NULL);
		return EXIT_FAILED;
	}

	const size_t count = print_map(file, disassemble);

	fflush(stdout);
	remark("%s function%s with %s sled%s, for %s", show_count(count).text, plural(count),
	       show_count(map->count).text, plural(map->count), binary_file_platform(file));
	return EXIT_DONE;
}

static int list_captures(const struct words *captures, char *path)
{
	static struct luge_options options;
	char problem[LUGE_PROBLEM_SIZE];
	bool has_changed;

	luge_options_init(&options);
	luge_options_set(&options, LUGE_OPTION_MODULE, "*", problem);

	char *text = capture_resolve(&options, captures,
				     &(struct words){ .items = &path, .count = 1 }, &has_changed);

	puts(text);
	free(text);
	return EXIT_DONE;
}

static int run_list(struct args *args)
{
	static struct words captures;
	const char *path = NULL;
	const char *value;
	bool disassemble = false;
	struct binary_file file;

	for (int id; (id = args_next(args, &value));) {
		if (id == FLAG_DISASM)
			disassemble = true;
		else if (id == FLAG_CAPTURE)
			words_add(&captures, (char *)value);
		else if (path)
			fail_usage("list takes one binary, and '%s' is a second", value);
		else
			path = value;
	}
	if (!path)
		fail_usage("name an executable or library; see 'luge list --help'");

	const char *problem = binary_file_open(&file, path);

	if (problem)
		fail("cannot read %s: %s", path, problem);

	const int status = captures.count ? list_captures(&captures, (char *)path)
					  : list_file(&file, disassemble);

	binary_file_close(&file);
	return status;
}

static const struct flag flags[] = {
	{ .id = FLAG_DISASM, .name = "disasm", .help = "show each function's code, sleds marked" },
	{ .id = FLAG_CAPTURE,
	  .name = "capture",
	  .value = "'FUNC:VALUE,...'",
	  .help = "print this capture as LUGE_OPTIONS takes it" },
	{ 0 },
};

const struct command list_command = {
	.name = "list",
	.usage = "[--disasm] BINARY\n--capture 'FUNC:VALUE,...' BINARY",
	.summary = "List the functions of a binary that can be traced",
	.details =
		"BINARY is an executable or library, ELF or Mach-O, for x86_64 or arm64. Each row\n"
		"counts one function's sleds by kind. The ids are those of llvm-xray.\n"
		"For a Linux binary without sleds, it lists those that 'luge record' would add, "
		"and\n"
		"then each function that it would skip, with the reason.",
	.flags = { flags },
	.run = run_list,
};
