#include "reader/index/debug_file.h"

#include <stdio.h>
#include <string.h>

static void close_binary(void *file)
{
	binary_file_close(file);
}

struct binary_file *binary_load(struct pool *pool, const char *path, const char **problem)
{
	struct binary_file *file = pool_allocate(pool, 1, sizeof *file);

	*problem = binary_file_open(file, path);
	pool_set_cleanup(file, close_binary);
	if (file->lacks_memory)
		pool_fail_no_memory(pool);
	return file;
}

/* A module without a build id matches only the file that the user gave, if that has none either. */
static bool is_same_build(const struct luge_binary *binary, const struct trace_module *module,
			  bool is_given)
{
	const size_t size = module->build_id_size;

	if (!size)
		return is_given && !binary->build_id_size;
	return binary->build_id_size >= size && !memcmp(binary->build_id, module->build_id, size);
}

void debug_file_search(struct pool *pool, const struct trace_module *module, const char *given,
		       debug_file_reader *read, void *context)
{
	const int folder = (int)(module->name - module->path);
	char id[2 * sizeof module->build_id + 1] = "";

	for (size_t at = 0; at < module->build_id_size; at++)
		snprintf(id + 2 * at, 3, "%02x", module->build_id[at]);

	char *paths[] = {
		pool_format(pool, "%s", given ? given : ""),
		pool_format(pool, "%s", module->path),
		pool_format(pool, "%s.debug", module->path),
		pool_format(pool, "%.*s.debug/%s.debug", folder, module->path, module->name),
		pool_format(pool, "/usr/lib/debug/.build-id/%.2s/%s.debug", id, id + 2),
		pool_format(pool, "/usr/lib/debug%s.debug", module->path),
	};
	bool is_found = false;

	for (size_t at = 0; at < sizeof paths / sizeof *paths; at++) {
		if (!is_found && (!at || module->build_id_size)) {
			const char *problem;
			struct binary_file *file = binary_load(pool, paths[at], &problem);

			is_found = !problem && is_same_build(&file->binary, module, !at) &&
				   read(file, context);
			pool_free(file);
		}
		pool_free(paths[at]);
	}
}
