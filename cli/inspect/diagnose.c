#include "cli/inspect/diagnose.h"

#include "cli/core/memory.h"
#include "cli/core/message.h"
#include "cli/core/program.h"
#include "common/path.h"
#include "reader/base/order.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct diagnosis {
	const struct binary_file *file;
	const struct luge_binary *binary;
	finding_printer *print;
	void *context;
	enum finding worst;
};

/* The text follows the file's name. */
__attribute__((format(printf, 3, 4))) static void
note(struct diagnosis *diagnosis, enum finding finding, const char *format, ...)
{
	char text[1024];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof text, format, arguments);
	va_end(arguments);

	char *line = format_text("%s %s", diagnosis->file->path, text);

	diagnosis->print(diagnosis->context, finding, line);
	free(line);
	if (finding > diagnosis->worst)
		diagnosis->worst = finding;
}

/* Rust's standard library names its source files in its panic messages. */
static bool is_rust(const struct diagnosis *diagnosis)
{
	return binary_file_holds(diagnosis->file, "library/std/src/");
}

static void note_own_library(const char *name, void *found)
{
	static const char *const standard[] = {
		"lib[cm].so*",   "libdl.so*",        "librt.so*",     "libpthread.so*",
		"libutil.so*",   "libgcc_s.so*",     "libstdc++.so*", "libc++*",
		"libunwind.so*", "libresolv.so*",    "ld-linux*.so*", "libluge*",
		"*/libluge*",    "/usr/lib/*.dylib", "/System/*",     NULL,
	};

	*(bool *)found |= !word_matches(name, standard);
}

static bool may_load_sleds(const struct luge_binary *binary)
{
	bool found = false;

	luge_binary_each_library(binary, note_own_library, &found);
	return found || (!binary->is_static && span_holds(binary->strings, "dlopen"));
}

/* By the note that gold leaves: type 4, the name GNU, then its version. */
static bool is_linked_by_gold(const struct luge_binary *binary)
{
	static const char start[] = "\4\0\0\0GNU\0gold ";

	return memmem(binary->bytes, binary->size, start, sizeof start - 1);
}

static void explain_missing_sleds(struct diagnosis *diagnosis)
{
	const struct luge_binary *binary = diagnosis->binary;
	const char *cure = is_rust(diagnosis)
				   ? "build it with 'luge cargo', or add -Zinstrument-xray=always"
				   : "build it with 'luge cc', which runs clang or gcc, or add "
				     "-fxray-instrument "
				     "-fxray-instruction-threshold=1 to clang's flags";

	if (binary->format == LUGE_BINARY_ELF && !binary->is_static)
		note(diagnosis, FINDING_DOUBT,
		     "has no sleds, so 'luge record%s%s' patches its code in memory, and skips "
		     "what "
		     "it cannot prove safe, as 'luge list' shows; for sleds, %s",
		     luge_binary_is_traced_unasked(binary) ? "" : " --module ",
		     luge_binary_is_traced_unasked(binary) ? "" : base_name(diagnosis->file->path),
		     cure);
	else if (binary->kind == LUGE_BINARY_EXECUTABLE && may_load_sleds(binary))
		note(diagnosis, FINDING_DOUBT,
		     "has no sleds of its own, so only libraries with sleds are traced; to trace "
		     "its "
		     "own functions, %s",
		     cure);
	else
		note(diagnosis, FINDING_FAULT, "has no sleds: %s", cure);
	if (is_linked_by_gold(binary))
		note(diagnosis, FINDING_DOUBT,
		     "was linked by gold, whose --gc-sections can drop the sled map: link it with "
		     "bfd "
		     "or lld");
}

/* The runtime, and what the toolchain adds to every program. */
static bool is_support(const struct luge_symbol *function)
{
	static const char *const names[] = {
		"luge_*", "_[!ZR]*", "*register_tm_clones", "frame_dummy", "call_weak_fn", NULL,
	};

	return word_matches(function->name, names);
}

/* Counts the functions without sleds that seem to be the program's own. A stretch of local ones
 * next to a support function is taken to come from the same source file. */
static size_t count_left_out(const struct binary_file *file, const bool *has_sleds)
{
	size_t count = 0;
	size_t locals = 0;
	bool follows_support = false;

	for (size_t i = 0; i < file->function_count; i++) {
		const struct luge_symbol *function = &file->functions[i];
		const bool support = !has_sleds[i] && is_support(function);

		/* gcc gives the cold part of a function a symbol of its own. */
		if (WORD_MATCHES(function->name, "*.cold", "*.cold.*"))
			continue;
		if (!has_sleds[i] && !support && !function->is_global) {
			locals++;
			continue;
		}
		if (!support)
			count += !has_sleds[i] + (follows_support ? 0 : locals);
		follows_support = support;
		locals = 0;
	}
	return count + (follows_support ? 0 : locals);
}

static void check_threshold(struct diagnosis *diagnosis)
{
	const struct binary_file *file = diagnosis->file;
	const struct luge_sled_map *map = &file->binary.sleds;
	bool *has_sleds = allocate(file->function_count + 1, sizeof *has_sleds);
	size_t traced = 0;
	bool any_forced = false;
	bool main_left_out = false;
	bool has_prebuilt_code = file->binary.is_static;

	for (size_t i = 0; i < map->count; i = luge_sled_run_end(map, i), traced++) {
		const struct luge_sled sled = luge_sled_at(map, i);
		const struct luge_symbol *function = binary_file_function(file, sled.function);

		any_forced |= sled.always_instrument;
		if (function)
			has_sleds[function - file->functions] = true;
	}
	for (size_t i = 0; i < file->function_count; i++) {
		main_left_out |= !has_sleds[i] && !strcmp(file->functions[i].name, "main");
		has_prebuilt_code |=
			!strcmp(file->functions[i].name, "__sanitizer_set_report_path");
	}

	const size_t left_out = count_left_out(file, has_sleds);

	/* Linked-in libraries, which never have sleds, would swamp the count. */
	if (is_rust(diagnosis)) {
		if (!any_forced)
			note(diagnosis, FINDING_DOUBT,
			     "has sleds only in functions above rustc's size threshold: use "
			     "-Zinstrument-xray=always");
	} else if (has_prebuilt_code ? main_left_out : left_out > traced) {
		note(diagnosis, FINDING_DOUBT,
		     "has sleds in only %zu of its %zu functions; those below a size threshold get "
		     "none unless the compiler is given -fxray-instruction-threshold=1, as by "
		     "'luge cc'",
		     traced, traced + left_out);
	}
	free(has_sleds);
}

/* A tail call's sled stands before its jump, so it cannot end a function: see compile/kcfi.h. */
static void check_tail_calls(struct diagnosis *diagnosis)
{
	enum { SLED_SIZE = 11 };
	const struct luge_sled_map *map = &diagnosis->binary->sleds;

	for (size_t i = 0; i < map->count && diagnosis->binary->cpu == LUGE_CPU_X86_64; i++) {
		const struct luge_sled sled = luge_sled_at(map, i);
		const struct luge_symbol *function =
			binary_file_function(diagnosis->file, sled.function);

		if (sled.kind == LUGE_SLED_TAIL && function &&
		    sled.address + SLED_SIZE == function->address + function->size) {
			note(diagnosis, FINDING_FAULT,
			     "is miscompiled: %s lacks the jump of its tail call, which clang "
			     "drops under -fsanitize=kcfi. Build it with 'luge cc', or add "
			     "-fno-optimize-sibling-calls",
			     function->name);
			return;
		}
	}
}

static void check_sleds(struct diagnosis *diagnosis)
{
	struct read_error error;

	if (!binary_file_check_map(diagnosis->file, &error)) {
		diagnosis->print(diagnosis->context, FINDING_FAULT, error.text);
		diagnosis->worst = FINDING_FAULT;
	} else if (diagnosis->binary->lacks_sections) {
		note(diagnosis, diagnosis->binary->has_runtime ? FINDING_DOUBT : FINDING_FAULT,
		     "has no section headers, by which luge finds sleds and names: strip it "
		     "without "
		     "--strip-sections");
	} else if (diagnosis->binary->sleds.count) {
		check_threshold(diagnosis);
		check_tail_calls(diagnosis);
	} else {
		explain_missing_sleds(diagnosis);
	}
}

static void check_privileges(struct diagnosis *diagnosis)
{
	struct stat status;

	if (!stat(diagnosis->file->path, &status) &&
	    ((status.st_mode & S_ISUID && status.st_uid != getuid()) ||
	     (status.st_mode & S_ISGID && status.st_gid != getgid())))
		note(diagnosis, FINDING_FAULT,
		     "is set-uid or set-gid, so it ignores the environment through which luge "
		     "starts "
		     "tracing: trace a copy, or call luge_start()");
}

static void check_signature(struct diagnosis *diagnosis)
{
	const struct luge_span granted = diagnosis->binary->entitlements;
	const bool may_patch = span_holds(granted, "cs.allow-unsigned-executable-memory") ||
			       span_holds(granted, "cs.disable-executable-page-protection");
	const bool may_insert = span_holds(granted, "cs.allow-dyld-environment-variables") &&
				span_holds(granted, "cs.disable-library-validation");

	if (diagnosis->binary->is_hardened &&
	    !(may_patch && (may_insert || diagnosis->binary->has_runtime)))
		note(diagnosis, FINDING_FAULT,
		     "is signed for the hardened runtime, which forbids patching code and "
		     "inserting "
		     "libraries: sign it again without, by 'codesign --force --sign - FILE'");
}

static void check_variant(struct diagnosis *diagnosis)
{
	if (diagnosis->binary->is_arm64e)
		note(diagnosis, FINDING_FAULT,
		     "is built for arm64e, which luge cannot trace: build it with -arch arm64");
}

static void check_c_library(struct diagnosis *diagnosis)
{
	const struct luge_binary *binary = diagnosis->binary;

	if (binary->has_runtime || binary->format != LUGE_BINARY_ELF)
		return;
	if (binary->is_for_musl && !LUGE_HOST_IS_MUSL)
		note(diagnosis, FINDING_FAULT,
		     "is built for musl, which cannot load this luge's runtime: link it with a "
		     "libluge.a that was built for musl");
	else if (LUGE_HOST_IS_MUSL && !binary->is_for_musl && !binary->is_static &&
		 binary->kind == LUGE_BINARY_EXECUTABLE)
		note(diagnosis, FINDING_FAULT,
		     "is built for glibc, which cannot load this luge's runtime: record it with a "
		     "luge that was built for glibc");
}

static void check_loading(struct diagnosis *diagnosis)
{
	const struct luge_binary *binary = diagnosis->binary;
	const bool on_darwin = !strcmp(LUGE_HOST_OS, "darwin");

	check_privileges(diagnosis);
	check_signature(diagnosis);
	if (binary->has_runtime)
		return;
	if (binary->is_static)
		note(diagnosis, FINDING_FAULT,
		     "is linked statically without the runtime, which cannot be preloaded into it: "
		     "link it with 'luge cc'");
	else if (binary->cpu != LUGE_HOST_CPU || on_darwin != (binary->format == LUGE_BINARY_MACHO))
		note(diagnosis, FINDING_DOUBT,
		     "is for another CPU or system than this luge's runtime: record it with a luge "
		     "built for the same");
}

enum finding diagnose_file(const struct binary_file *file, finding_printer *print, void *context)
{
	struct diagnosis diagnosis = { file, &file->binary, print, context, FINDING_NONE };

	if (file->binary.kind == LUGE_BINARY_OBJECT) {
		note(&diagnosis, FINDING_FAULT, "is an object file: link it first");
		return diagnosis.worst;
	}
	check_sleds(&diagnosis);
	check_variant(&diagnosis);
	check_c_library(&diagnosis);
	if (file->binary.kind == LUGE_BINARY_EXECUTABLE)
		check_loading(&diagnosis);
	return diagnosis.worst;
}

void remark_finding(void *context, enum finding finding, const char *text)
{
	(void)context;
	(void)finding;
	remark("%s", text);
}

/* What follows "#!", allocated, or NULL if this is no script. */
static char *interpreter_of(struct luge_span file)
{
	enum { LONGEST_LINE = 256 };

	if (file.size < 2 || memcmp(file.bytes, "#!", 2) != 0)
		return NULL;

	char *line = format_text("%.*s", (int)least(file.size - 2, LONGEST_LINE), file.bytes + 2);
	const char *start = line + strspn(line, " \t");
	char *path = format_text("%.*s", (int)strcspn(start, " \t\n"), start);

	free(line);
	return path;
}

/* An interpreter is not expected to have sleds, so only its loading is judged. */
static bool diagnose_interpreter(const char *path)
{
	struct binary_file file;
	struct diagnosis diagnosis = { &file, &file.binary, remark_finding, NULL, FINDING_NONE };

	if (!binary_file_open(&file, path)) {
		check_variant(&diagnosis);
		check_c_library(&diagnosis);
		check_loading(&diagnosis);
	}
	binary_file_close(&file);
	return diagnosis.worst;
}

bool diagnose_program(const char *path_or_name)
{
	char *path = program_find(path_or_name);
	struct binary_file file;
	bool found = true;

	if (!path)
		return false;

	const char *problem = binary_file_open(&file, path);
	char *interpreter = interpreter_of(file.mapping);

	if (interpreter)
		found = diagnose_interpreter(interpreter);
	else if (problem)
		remark("%s was not traced, and luge cannot read it: %s", path, problem);
	else
		found = diagnose_file(&file, remark_finding, NULL) == FINDING_FAULT;
	binary_file_close(&file);
	free(interpreter);
	free(path);
	return found;
}

bool diagnose_before_running(const char *path)
{
	struct binary_file file;
	struct diagnosis diagnosis = { &file, &file.binary, remark_finding, NULL, FINDING_NONE };

	if (!binary_file_open(&file, path)) {
		check_variant(&diagnosis);
		check_signature(&diagnosis);
	}

	const bool is_barred =
		diagnosis.worst && (file.binary.sleds.count || file.binary.has_runtime);

	binary_file_close(&file);
	return !is_barred;
}
