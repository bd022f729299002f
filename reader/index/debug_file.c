#include "reader/index/debug_file.h"

#include "common/path.h"
#include "reader/base/hash_map.h"
#include "reader/symbols/debug_places.h"
#include "reader/symbols/gnu_debug.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

static void close_binary(void *file)
{
	binary_file_close(file);
}

/* A .dSYM is a folder that stands for the one file with its DWARF. Returns NULL for all else. */
static char *file_in_dsym(struct pool *pool, const char *path)
{
	char folder[PATH_MAX];
	char name[NAME_MAX + 1] = "";

	snprintf(folder, sizeof folder, "%s/" DSYM_DWARF_FOLDER, path);

	DIR *listing = opendir(folder);

	if (!listing)
		return NULL;
	for (const struct dirent *entry; !*name && (entry = readdir(listing));)
		if (*entry->d_name != '.')
			snprintf(name, sizeof name, "%s", entry->d_name);
	closedir(listing);
	return *name ? pool_format(pool, "%s/%s", folder, name) : NULL;
}

struct binary_file *binary_load(struct pool *pool, const char *path, const char **problem)
{
	const char *inner = file_in_dsym(pool, path);
	struct binary_file *file = pool_allocate(pool, 1, sizeof *file);

	*problem = binary_file_open(file, inner ? inner : path);
	pool_set_cleanup(file, close_binary);
	if (file->lacks_memory)
		pool_fail_no_memory(pool);
	return file;
}

uint64_t debug_file_layout(uint64_t layout, uint64_t address)
{
	return hash_bytes(layout, &address, sizeof address);
}

static uint64_t layout_of(const struct luge_sled_map *map)
{
	uint64_t layout = 0;

	for (size_t sled = 0; sled < map->count; sled = luge_sled_run_end(map, sled))
		layout = debug_file_layout(layout, luge_sled_at(map, sled).function);
	return layout;
}

static uint32_t crc32_of(struct luge_span data)
{
	const uint32_t reversed_polynomial = 0xedb88320;
	uint32_t table[256];
	uint32_t crc = UINT32_MAX;

	for (uint32_t byte = 0; byte < 256; byte++) {
		table[byte] = byte;
		for (int bit = 0; bit < 8; bit++)
			table[byte] =
				table[byte] >> 1 ^ (table[byte] & 1 ? reversed_polynomial : 0);
	}
	for (size_t at = 0; at < data.size; at++)
		crc = table[(crc ^ data.bytes[at]) & 0xff] ^ crc >> 8;
	return ~crc;
}

struct search {
	struct pool *pool;
	const struct trace_module *module;
	debug_file_reader *read;
	void *context;
	bool is_given;                 /* the user has named the file */
	const struct debug_link *link; /* what has led to the file, or NULL */
};

static bool is_same_build(const struct search *search, const struct binary_file *file)
{
	const struct trace_module *module = search->module;
	const struct luge_binary *binary = &file->binary;
	const size_t size = module->build_id_size;

	if (size && binary->build_id_size)
		return binary->build_id_size >= size &&
		       !memcmp(binary->build_id, module->build_id, size);
	if (search->link)
		return crc32_of(file->mapping) == search->link->crc;
	if (size || binary->build_id_size)
		return false;
	return search->is_given ||
	       (binary->sleds.count && layout_of(&binary->sleds) == module->layout);
}

/* Offers the file if it is of the module's build, and then the one that it links to. */
static bool offer(const char *path, void *context)
{
	const struct search *search = context;
	const char *problem;
	struct binary_file *file = binary_load(search->pool, path, &problem);
	const bool is_same = !problem && is_same_build(search, file);

	if (is_same)
		binary_file_add_mini_debug(file);
	if (file->lacks_memory)
		pool_fail_no_memory(search->pool);

	const bool is_done = is_same && search->read(file, search->context);
	struct debug_link link;
	struct search linked = *search;

	pool_free(file);
	if (is_done || !is_same || search->link || !debug_link_read(path, &link))
		return is_done;
	linked.link = &link;
	return debug_places_by_name((struct debug_visitor){ offer, &linked }, path, link.name);
}

static bool offer_given(struct search search, const char *given)
{
	search.is_given = true;
	return offer(given, &search) ||
	       debug_places_dsym((struct debug_visitor){ offer, &search }, given);
}

struct trace_module debug_file_module_of(const struct luge_binary *binary, const char *path)
{
	struct trace_module module = { .path = path, .name = base_name(path) };

	if (binary->build_id && binary->build_id_size <= sizeof module.build_id) {
		module.build_id_size = (uint32_t)binary->build_id_size;
		memcpy(module.build_id, binary->build_id, module.build_id_size);
	}
	return module;
}

void debug_file_search(struct pool *pool, const struct trace_module *module, const char *given,
		       debug_file_reader *read, void *context)
{
	struct search search = { .pool = pool, .module = module, .read = read, .context = context };
	const struct debug_visitor visitor = { offer, &search };

	if (module->is_libc || (given && offer_given(search, given)) ||
	    offer(module->path, &search) ||
	    debug_places_by_id(visitor, module->build_id, module->build_id_size) ||
	    debug_places_dsym(visitor, module->path))
		return;

	/* The name that a link usually has, for when the binary is gone or has none. */
	char *name = pool_format(pool, "%s.debug", module->name);

	debug_places_by_name(visitor, module->path, name);
	pool_free(name);
}
