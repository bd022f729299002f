/* The paths at which debuggers look for a separate debug file. All are on this machine: no server
 * is asked. Each function offers paths, which need not exist, until the visitor returns true, and
 * returns whether it did. */
#ifndef LUGE_READER_SYMBOLS_DEBUG_PLACES_H
#define LUGE_READER_SYMBOLS_DEBUG_PLACES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define DSYM_DWARF_FOLDER "Contents/Resources/DWARF"

struct debug_visitor {
	bool (*visit)(const char *path, void *context);
	void *context;
};

__attribute__((format(printf, 2, 3))) bool debug_place(struct debug_visitor visitor,
						       const char *format, ...);

/* `path`, which starts with a slash, under each global debug folder: those of LUGE_DEBUG_PATH, then
 * /usr/lib/debug. */
bool debug_places_global(struct debug_visitor visitor, const char *path);

/* The build-id trees of those folders, and the cache of debuginfod's clients. */
bool debug_places_by_id(struct debug_visitor visitor, const uint8_t *id, size_t size);

/* The file `name` beside `binary`, in .debug/ there, and in that folder's mirror under the global
 * ones. */
bool debug_places_by_name(struct debug_visitor visitor, const char *binary, const char *name);

/* The .dSYM of `binary`, and of each bundle that holds it. */
bool debug_places_dsym(struct debug_visitor visitor, const char *binary);

#endif
