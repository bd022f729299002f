#include "reader/symbols/debug_places.h"

#include "common/path.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_ID = 64 };

bool debug_place(struct debug_visitor visitor, const char *format, ...)
{
	char path[PATH_MAX];
	va_list arguments;

	va_start(arguments, format);

	const int size = vsnprintf(path, sizeof path, format, arguments);

	va_end(arguments);
	return size > 0 && size < PATH_MAX && visitor.visit(path, visitor.context);
}

bool debug_places_global(struct debug_visitor visitor, const char *path)
{
	for (const char *folder = getenv("LUGE_DEBUG_PATH"); folder;) {
		const char *colon = strchr(folder, ':');
		const int size = (int)strcspn(folder, ":");

		if (size && debug_place(visitor, "%.*s%s", size, folder, path))
			return true;
		folder = colon ? colon + 1 : NULL;
	}
	return debug_place(visitor, "/usr/lib/debug%s", path);
}

static bool visit_client_cache(struct debug_visitor visitor, const char *id, const char *kind)
{
	static const struct {
		const char *variable;
		const char *folder;
	} caches[] = {
		{ "DEBUGINFOD_CACHE_PATH", "" },
		{ "HOME", "/.debuginfod_client_cache" },
		{ "XDG_CACHE_HOME", "/debuginfod_client" },
		{ "HOME", "/.cache/debuginfod_client" },
	};

	for (size_t at = 0; at < sizeof caches / sizeof *caches; at++) {
		const char *root = getenv(caches[at].variable);

		if (root && *root &&
		    debug_place(visitor, "%s%s/%s/%s", root, caches[at].folder, id, kind))
			return true;
	}
	return false;
}

static bool visit_id_tree(struct debug_visitor visitor, const char *id, const char *suffix)
{
	char path[sizeof "/.build-id//.debug" + 2 * (size_t)LONGEST_ID];

	snprintf(path, sizeof path, "/.build-id/%.2s/%s%s", id, id + 2, suffix);
	return debug_places_global(visitor, path);
}

/* Both kinds of place keep the executable too, which may not be stripped. */
bool debug_places_by_id(struct debug_visitor visitor, const uint8_t *id, size_t size)
{
	char hex[2 * LONGEST_ID + 1];

	if (!size || size > LONGEST_ID)
		return false;
	for (size_t at = 0; at < size; at++)
		snprintf(hex + 2 * at, 3, "%02x", id[at]);
	return visit_id_tree(visitor, hex, ".debug") ||
	       visit_client_cache(visitor, hex, "debuginfo") || visit_id_tree(visitor, hex, "") ||
	       visit_client_cache(visitor, hex, "executable");
}

static bool visit_folder_of(struct debug_visitor visitor, const char *binary, const char *name)
{
	const int folder = (int)(base_name(binary) - binary);
	char beside[PATH_MAX];

	if (snprintf(beside, sizeof beside, "%.*s%s", folder, binary, name) >= PATH_MAX)
		return false;
	return visitor.visit(beside, visitor.context) ||
	       debug_place(visitor, "%.*s.debug/%s", folder, binary, name) ||
	       (*beside == '/' && debug_places_global(visitor, beside));
}

bool debug_places_by_name(struct debug_visitor visitor, const char *binary, const char *name)
{
	char resolved[PATH_MAX];

	return visit_folder_of(visitor, binary, name) ||
	       (realpath(binary, resolved) && strcmp(resolved, binary) != 0 &&
		visit_folder_of(visitor, resolved, name));
}

bool debug_places_dsym(struct debug_visitor visitor, const char *binary)
{
	const char *name = base_name(binary);

	if (debug_place(visitor, "%s.dSYM/" DSYM_DWARF_FOLDER "/%s", binary, name))
		return true;
	/* A bundle is a folder with an extension, such as Mail.app. */
	for (const char *dot = binary; (dot = strchr(dot, '.')) && dot < name;) {
		dot += strcspn(dot, "/");
		if (debug_place(visitor, "%.*s.dSYM/" DSYM_DWARF_FOLDER "/%s", (int)(dot - binary),
				binary, name))
			return true;
	}
	return false;
}
