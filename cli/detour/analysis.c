#include "cli/detour/analysis.h"

#include "cli/core/memory.h"
#include "cli/core/message.h"
#include "cli/detour/buffer.h"
#include "cli/detour/functions.h"
#include "cli/detour/references.h"
#include "cli/detour/regions.h"
#include "cli/detour/support.h"
#include "cli/detour/windows.h"
#include "cli/input/input.h"
#include "cli/inspect/decoder.h"
#include "common/path.h"
#include "reader/base/order.h"
#include "reader/base/quantity.h"
#include "reader/index/debug_file.h"

#include <stdlib.h>

const char *doubt_text(enum doubt doubt)
{
	static const char *const texts[DOUBT_KINDS] = {
		[DOUBT_NO_ROOM] = "no room for a jump",
		[DOUBT_UNDECODED] = "an unknown instruction",
		[DOUBT_INDIRECT_JUMP] = "a jump that could lead anywhere",
		[DOUBT_UNREACHED_CODE] = "code that nothing known leads to",
		[DOUBT_SHARED_CODE] = "code shared with another",
		[DOUBT_OWN_ADDRESS] = "code whose address matters",
		[DOUBT_STACK_SWITCH] = "a switch of stacks",
		[DOUBT_NO_SIZE] = "no known size",
	};

	return texts[doubt];
}

static void add_section(const struct luge_section *section, void *sections)
{
	buffer_add(sections, section, sizeof *section);
}

static int by_address(const void *left, const void *right)
{
	return order_of(((const struct luge_section *)left)->address,
			((const struct luge_section *)right)->address);
}

/* Returns false unless the code is in order, where the loader will find it, and below 2 GB. */
static bool read_sections(struct code *code)
{
	struct buffer sections = { 0 };
	uint64_t code_end = 0;

	luge_binary_each_section(code->binary, add_section, &sections);
	code->sections = (struct luge_section *)sections.bytes;
	code->section_count = sections.size / sizeof *code->sections;
	if (code->section_count)
		qsort(code->sections, code->section_count, sizeof *code->sections, by_address);
	for (size_t i = 0; i < code->section_count; i++) {
		const struct luge_section *section = &code->sections[i];
		const struct luge_span contents = section->contents;

		if (section->address > INT32_MAX || contents.size > INT32_MAX - section->address)
			return false;
		if (!section->is_code)
			continue;
		if (section->address < code_end ||
		    luge_binary_at(code->binary, section->address, contents.size) != contents.bytes)
			return false;
		code_end = section->address + contents.size;
	}
	return true;
}

/* Copies the symbols of the file that has most, since the search closes each file again. */
static bool take_symbols(const struct binary_file *file, void *context)
{
	struct analysis *analysis = context;
	size_t size = 0;

	if (file->function_count <= analysis->symbol_count)
		return false;
	for (size_t i = 0; i < file->function_count; i++)
		size += strlen(file->functions[i].name) + 1;
	free(analysis->symbols);
	free(analysis->symbol_names);
	analysis->symbol_count = file->function_count;
	analysis->symbols = allocate(file->function_count, sizeof *analysis->symbols);
	analysis->symbol_names = allocate(size, 1);

	char *name = analysis->symbol_names;

	for (size_t i = 0; i < file->function_count; i++) {
		analysis->symbols[i] = file->functions[i];
		analysis->symbols[i].name = name;
		name = stpcpy(name, file->functions[i].name) + 1;
	}
	return !file->binary.is_stripped;
}

static void find_symbols(struct analysis *analysis, const char *known_as)
{
	struct trace_module module = debug_file_module_of(&analysis->file.binary, known_as);
	struct trap trap = { .handler = fail_with_error };
	struct pool pool;

	if (take_symbols(&analysis->file, analysis))
		return;
	pool_init(&pool, &trap);
	debug_file_search(&pool, &module, module.build_id_size ? NULL : analysis->file.path,
			  take_symbols, analysis);
	pool_clear(&pool);
}

/* Returns the refusal, or NULL. */
static char *analyse(struct analysis *analysis, const char *path, const char *known_as)
{
	struct code *code = &analysis->code;
	const char *problem = binary_file_open(&analysis->file, path);

	if (problem)
		return format_text("cannot be read: %s", problem);
	code->binary = &analysis->file.binary;
	if (!read_sections(code))
		return format_text("has sections that are out of order, or lie beyond 2 GB");
	problem = support_refusal(code, analysis->name, !code->binary->is_stripped);
	if (problem)
		return format_text("%s", problem);
	problem = code->binary->cpu == LUGE_CPU_X86_64 ? decoder_start(LUGE_CPU_X86_64) : NULL;
	if (problem)
		return format_text("cannot be decoded: %s", problem);
	find_symbols(analysis, known_as);
	regions_find(code, analysis->symbols, analysis->symbol_count);
	support_mark(code);
	references_follow(code);
	functions_judge(code);
	windows_choose(code);
	for (size_t i = 0; i < code->region_count; i++)
		analysis->counts[code->regions[i].doubt] += code_is_listed(code, &code->regions[i]);
	return NULL;
}

struct analysis *analysis_make(const char *path, const char *known_as)
{
	struct analysis *analysis = allocate(1, sizeof *analysis);

	analysis->name = format_text("%s", base_name(known_as));
	analysis->refusal = analyse(analysis, path, known_as);
	analysis->file.path = analysis->name;
	return analysis;
}

void analysis_free(struct analysis *analysis)
{
	code_free(&analysis->code);
	binary_file_close(&analysis->file);
	free(analysis->symbol_names);
	free(analysis->symbols);
	free(analysis->refusal);
	free(analysis->name);
	free(analysis);
}

char *analysis_describe(const struct analysis *analysis)
{
	const size_t traced = analysis->counts[DOUBT_NONE];
	char *reasons = format_text("%s", "");
	size_t skipped = 0;

	for (enum doubt doubt = DOUBT_NONE + 1; doubt < DOUBT_KINDS; doubt++) {
		if (!analysis->counts[doubt])
			continue;

		char *more =
			format_text("%s%s %s for %s", reasons, skipped ? "," : "; skipped:",
				    show_count(analysis->counts[doubt]).text, doubt_text(doubt));

		free(reasons);
		reasons = more;
		skipped += analysis->counts[doubt];
	}

	char *text =
		format_text("%s of its %s function%s%s", show_count(traced).text,
			    show_count(traced + skipped).text, plural(traced + skipped), reasons);

	free(reasons);
	return text;
}
