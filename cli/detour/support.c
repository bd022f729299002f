#include "cli/detour/support.h"

#include "cli/core/words.h"
#include "cli/detour/arm64/decode.h"

#include <string.h>

static bool has_section(const struct code *code, const char *name)
{
	for (size_t i = 0; i < code->section_count; i++)
		if (!strcmp(code->sections[i].name, name))
			return true;
	return false;
}

static void note_system_symbol(const struct luge_symbol *symbol, void *found)
{
	static const char *const names[] = { "__libc_start_main", "__tls_get_addr",
					     "_dl_debug_state" };

	for (size_t i = 0; i < sizeof names / sizeof *names; i++)
		*(bool *)found |= !strcmp(symbol->name, names[i]);
}

/* By what it defines as well, since a copy can have any name. */
static bool is_of_system(const struct luge_binary *binary, const char *file_name)
{
	bool found = WORD_MATCHES(file_name, "ld-*.so*", "libc.so*", "libc-*.so", "libc.musl-*",
				  "libpthread[.-]*", "libdl[.-]*", "librt[.-]*", "lib[ahlt]san.so*",
				  "libclang_rt.*", "libluge*", "vgpreload_*");

	if (binary->kind == LUGE_BINARY_LIBRARY)
		luge_binary_each_function(binary, note_system_symbol, &found);
	return found;
}

const char *support_refusal(const struct code *code, const char *file_name, bool has_symbols)
{
	const struct luge_binary *binary = code->binary;

	if (binary->format != LUGE_BINARY_ELF || binary->kind == LUGE_BINARY_OBJECT)
		return "is no executable or library for Linux";
	if (has_section(code, ".gopclntab") || has_section(code, ".go.buildinfo"))
		return "is written in Go, which moves its stacks and checks every address on them";
	if (is_of_system(binary, file_name))
		return "is part of what the runtime itself runs on: the loader, the C library or a "
		       "sanitizer";
	if (binary->is_static)
		return "is linked statically, so the C library is among its functions";
	if (binary->has_runtime && !has_symbols)
		return "holds luge's runtime, and has no symbols to tell that apart by";
	if (binary->lacks_sections)
		return "has no section headers";
	if (binary->has_text_relocations)
		return "has code that the loader rewrites (text relocations)";
	return NULL;
}

static bool is_runtime(const struct region *region)
{
	return region->name && WORD_MATCHES(region->name, "luge_*", "__xray_*", "__gmon_start__");
}

/* Linkers gather these from all objects in places of their own. */
static bool stands_apart(const struct region *region)
{
	return region->is_fragment || WORD_MATCHES(region->name, "luge_construct", "luge_destruct");
}

static void mark_by_name(const struct luge_symbol *symbol, void *context)
{
	const struct code *code = context;
	const struct insn *insn = code_insn_at(code, symbol->address);

	/* Matching globs against every C++ symbol would take as long as the rest of the analysis.
	 */
	if (!strncmp(symbol->name, "_Z", 2) && !strstr(symbol->name, "__"))
		return;
	if (insn && WORD_MATCHES(symbol->name, "_start", "*register_tm_clones", "frame_dummy",
				 "call_weak_fn", "init_have_lse_atomics", "__do_global_dtors_aux",
				 "__libc_csu_*", "_dl_relocate_static_pie", "__x86_*_thunk*",
				 "__aarch64_*[0-9]_*", "__interceptor_*", "___interceptor_*",
				 "__sanitizer*", "__[ahlmt]san*", "__ubsan*", "_ZN*__sanitizer*",
				 "_ZN*__[ahlmt]san*", "_ZN*__ubsan*", "_ZN*__interception*"))
		code_region_of(code, insn)->is_support = true;
}

/* Returns whether it has marked more. */
static bool mark_referenced(const struct code *code, const struct region *region)
{
	uint32_t pages[ARM64_REGISTERS] = { 0 };
	bool has_changed = false;

	for (const struct insn *insn = region->first; insn < region->last; insn++) {
		const uint32_t address =
			code->binary->cpu == LUGE_CPU_ARM64 && insn->op.flow == FLOW_NEXT
				? arm64_address_named(code_bytes_of(code, insn), &insn->op, pages)
				: insn->op.target;
		const struct insn *target = code_insn_at(code, address);
		struct region *other = target ? code_region_of(code, target) : NULL;

		if (other && other->kind == REGION_FUNCTION && !other->is_global &&
		    !other->is_support)
			has_changed = other->is_support = true;
	}
	return has_changed;
}

/* The runtime's objects stand together, but the names of their static functions say nothing. Those
 * are the local ones between two of ours, and the local ones that any of these refer to. */
static void mark_runtime(const struct code *code)
{
	struct region *regions_end = code->regions + code->region_count;
	struct region *unbroken = NULL;

	for (struct region *region = code->regions; region < regions_end; region++) {
		if (is_runtime(region) && stands_apart(region)) {
			region->is_support = true;
			unbroken = NULL;
		} else if (is_runtime(region)) {
			for (struct region *each = unbroken ? unbroken : region; each <= region;
			     each++)
				each->is_support = true;
			unbroken = region;
		} else if (region->is_global || region->kind == REGION_LINKAGE) {
			unbroken = NULL;
		}
	}
	for (bool has_changed = true; has_changed;) {
		has_changed = false;
		for (const struct region *region = code->regions; region < regions_end; region++)
			has_changed |= region->is_support && mark_referenced(code, region);
	}
}

void support_mark(const struct code *code)
{
	if (code->binary->has_runtime)
		mark_runtime(code);
	luge_binary_each_function(code->binary, mark_by_name, (void *)code);
}
