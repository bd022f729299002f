#include "cli/trace/debug_file.h"

#include "cli/core/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Without a build id, only the user can vouch for a file. */
static bool is_same_build(const struct luge_binary *binary, const struct trace_module *module,
			  bool is_given)
{
	const size_t size = module->build_id_size;

	if (!size)
		return is_given && !binary->build_id_size;
	return binary->build_id_size >= size && !memcmp(binary->build_id, module->build_id, size);
}

void debug_file_search(const struct trace_module *module, const char *given,
		       debug_file_reader *read, void *context)
{
	const int folder = (int)(module->name - module->path);
	char id[2 * sizeof module->build_id + 1] = "";

	for (size_t at = 0; at < module->build_id_size; at++)
		snprintf(id + 2 * at, 3, "%02x", module->build_id[at]);

	char *paths[] = {
		format_text("%s", given ? given : ""),
		format_text("%s", module->path),
		format_text("%s.debug", module->path),
		format_text("%.*s.debug/%s.debug", folder, module->path, module->name),
		format_text("/usr/lib/debug/.build-id/%.2s/%s.debug", id, id + 2),
		format_text("/usr/lib/debug%s.debug", module->path),
	};
	bool is_found = false;

	for (size_t at = 0; at < sizeof paths / sizeof *paths; at++) {
		struct binary_file file = { 0 };

		if (!is_found && (!at || module->build_id_size))
			is_found = !binary_file_open(&file, paths[at]) &&
				   is_same_build(&file.binary, module, !at) && read(&file, context);
		binary_file_close(&file);
		free(paths[at]);
	}
}

char *debug_file_check(const char *path)
{
	struct binary_file file;
	const char *problem = binary_file_open(&file, path);

	binary_file_close(&file);
	return problem ? format_text("cannot read %s: %s", path, problem) : NULL;
}
