#include "cli/compile/link.h"

#include "cli/core/alias.h"
#include "cli/core/locate.h"
#include "cli/core/memory.h"
#include "cli/core/message.h"
#include "reader/symbols/binary_file.h"

#include <stdlib.h>
#include <string.h>

#define STATIC_LIBRARY "libluge.a"

/* What traced libraries look up in the executable. */
static const char *const exported[] = { "luge_*", "__xray_*", "_ZN6__xray*", "__gmon_start__",
					NULL };

#define LINK_HAS(plan, ...) ANY_WORD_MATCHES((plan)->link.items, __VA_ARGS__)

/* Unlike -Wl, this keeps a comma in a path. */
static void for_linker(struct words *flags, const char *word)
{
	words_add(flags, "-Xlinker");
	words_add(flags, word);
}

static bool is_darwin(const struct compiler_plan *plan)
{
	return strstr(plan->target, "-apple-");
}

static bool runtime_fits(const struct compiler_plan *plan)
{
	const bool is_arm64 = WORD_MATCHES(plan->target, "aarch64-*", "arm64-*");

	if (!is_arm64 && !WORD_MATCHES(plan->target, "x86_64-*"))
		return false;
	return is_arm64 == (LUGE_HOST_CPU == LUGE_CPU_ARM64) &&
	       strstr(plan->target, strcmp(LUGE_HOST_OS, "darwin") ? "-linux" : "-apple-");
}

/* In ELF a colon would split the path, and leave a part that is relative. */
static void add_rpath(const struct compiler_plan *plan, const char *folder, struct words *flags)
{
	const char *alias = alias_without(folder, is_darwin(plan) ? "" : ":", ALIAS_LASTING);

	if (!alias) {
		remark("adding no rpath for %s, as it has a colon and there is no safe folder for "
		       "a link to it: name one in XDG_CACHE_HOME",
		       folder);
		return;
	}
	for_linker(flags, "-rpath");
	for_linker(flags, alias);
}

/* The user's rpath goes first, so that their libraries are found as they were. */
static void link_library(const struct compiler_plan *plan, struct words *after)
{
	const char *library = locate_library(LUGE_SHARED_LIBRARY);
	char *folder = format_text("%s", library);

	*strrchr(folder, '/') = '\0';
	if (!is_darwin(plan))
		words_add(after, "-Wl,--push-state,--no-as-needed,-Bdynamic");
	for_linker(after, library);
	if (!is_darwin(plan))
		words_add(after, "-Wl,--pop-state");
	if (!WORD_MATCHES(folder, "/lib", "/lib64", "/lib/*-linux-gnu", "/usr/lib", "/usr/lib64",
			  "/usr/lib/*-linux-gnu"))
		add_rpath(plan, folder, after);
	free(folder);
}

/* Taking the whole archive twice would define everything twice. */
static bool has_whole_runtime(const struct compiler_plan *plan)
{
	bool is_whole = false;

	for (char **word = plan->link.items + 1; *word; word++) {
		if (WORD_MATCHES(*word, "*-whole-archive"))
			is_whole = !strstr(*word, "no-");
		if ((is_whole || !strcmp(word[-1], "-force_load")) &&
		    WORD_MATCHES(*word, "-lluge", "*libluge.a"))
			return true;
	}
	return false;
}

static void export_symbol(struct words *flags, const char *name)
{
	words_add(flags, format_text("-Wl,--export-dynamic-symbol=%s", name));
}

static void export_if_public(const struct luge_symbol *symbol, void *flags)
{
	if (symbol->is_global && word_matches(symbol->name, exported))
		export_symbol(flags, symbol->name);
}

/* gold takes no glob on its command line. The shared runtime exports the same functions, and
 * libraries built with -fxray-shared fix the names of the four variables. */
static void export_by_name(struct words *flags)
{
	struct binary_file file;

	if (!binary_file_open(&file, locate_library(LUGE_SHARED_LIBRARY)))
		luge_binary_each_function(&file.binary, export_if_public, flags);
	binary_file_close(&file);
	export_symbol(flags, "_ZN6__xray19XRayPatchedFunctionE");
	export_symbol(flags, "_ZN6__xray13XRayArgLoggerE");
	export_symbol(flags, "_ZN6__xray22XRayPatchedCustomEventE");
	export_symbol(flags, "_ZN6__xray21XRayPatchedTypedEventE");
}

static void export_runtime(const struct compiler_plan *plan, struct words *flags)
{
	char *linker = realpath(plan->link.items[0], NULL);

	if (WORD_MATCHES(linker ? linker : plan->link.items[0], "*gold") ||
	    LINK_HAS(plan, "-fuse-ld=gold")) {
		export_by_name(flags);
	} else {
		for (const char *const *glob = exported; *glob; glob++)
			export_symbol(flags, *glob);
	}
	free(linker);
}

/* The archive goes first, so that a later -lluge of the user's finds nothing left to add. */
static void link_executable(const struct compiler_plan *plan, struct words *before,
			    struct words *after)
{
	if (!has_whole_runtime(plan)) {
		for_linker(before, is_darwin(plan) ? "-force_load" : "--whole-archive");
		for_linker(before, locate_library(STATIC_LIBRARY));
		if (!is_darwin(plan))
			for_linker(before, "--no-whole-archive");
	}
	if (is_darwin(plan))
		return;
	if (LINK_HAS(plan, "*-dynamic-linker") && !LINK_HAS(plan, "--no-dynamic-linker"))
		export_runtime(plan, after);
	/* These became part of libc in glibc 2.34. */
	WORDS_ADD(after, "-lpthread", "-ldl");
}

void link_add_runtime(const struct compiler_plan *plan, struct words *before, struct words *after)
{
	const bool is_library = LINK_HAS(plan, "-shared", "--shared", "-Bshareable") ||
				(is_darwin(plan) && LINK_HAS(plan, "-dylib", "-bundle"));

	/* A partial link is linked again, and the runtime cannot do without libc. */
	if (LINK_HAS(plan, "-r", "--relocatable") ||
	    (!is_library && !LINK_HAS(plan, "-lc", "-lSystem", "*/libc.a", "*/libc.so*")))
		return;
	if (!runtime_fits(plan)) {
		remark("linking no runtime: this luge has none for %s", plan->target);
		return;
	}
	if (is_library)
		link_library(plan, after);
	else
		link_executable(plan, before, after);
}
