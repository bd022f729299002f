#include "reader/index/llvm_ids.h"

#include "common/llvm_log.h"
#include "reader/base/order.h"
#include "reader/index/debug_file.h"

#include <string.h>

static void add_binary(struct llvm_ids *ids, const struct binary_file *file)
{
	const struct luge_sled_map *map = &file->binary.sleds;
	struct read_error error;

	if (!map->count)
		loader_refuse(ids->loader, "%s has no XRay sleds, so it cannot have written %s",
			      file->path, ids->path);
	if (!binary_file_check_map(file, &error))
		trap_raise(ids->loader->pool->trap, &error);

	struct luge_module_chunk module = { .chunk.process = LLVM_PROCESS, .first_id = 1 };
	const char **texts =
		(const char **)pool_allocate(ids->loader->pool, map->count + 1, sizeof *texts);
	uint64_t *addresses = pool_allocate(ids->loader->pool, map->count, sizeof *addresses);

	texts[0] = file->path;
	for (size_t sled = 0; sled < map->count; sled = luge_sled_run_end(map, sled)) {
		const uint64_t address = luge_sled_at(map, sled).function;
		const struct luge_symbol *symbol = binary_file_function(file, address);

		addresses[module.count++] = address;
		texts[module.count] = symbol ? symbol->name : "";
	}
	module.build_id_size = (uint32_t)least(file->binary.build_id_size, sizeof module.build_id);
	if (module.build_id_size)
		memcpy(module.build_id, file->binary.build_id, module.build_id_size);
	writer_module(ids->writer, module, texts, addresses);
	ids->named_count = module.count;
	pool_free((void *)texts);
	pool_free(addresses);
}

/* Functions that the binary does not explain are called "#id", or "#object:id" in a library. */
static void add_other_ids(struct llvm_ids *ids)
{
	const size_t count = ids->other_ids.count;
	char **texts = (char **)pool_allocate(ids->loader->pool, count + 1, sizeof *texts);

	texts[0] = pool_format(ids->loader->pool, "%s", "");
	for (size_t at = 0; at < count; at++) {
		const uint32_t id = ids->others[at];

		texts[at + 1] = luge_llvm_object_of(id) ? pool_format(ids->loader->pool, "#%u:%u",
								      luge_llvm_object_of(id),
								      luge_llvm_function_of(id))
							: pool_format(ids->loader->pool, "#%u", id);
	}
	if (count)
		writer_module(ids->writer,
			      (struct luge_module_chunk){ .chunk.process = LLVM_PROCESS,
							  .first_id = ids->named_count + 1,
							  .count = (uint32_t)count },
			      (const char *const *)texts, NULL);
	for (size_t at = 0; at <= count; at++)
		pool_free(texts[at]);
	pool_free((void *)texts);
}

struct llvm_ids llvm_ids_start(struct loader *loader, const char *path, struct writer *writer)
{
	struct llvm_ids ids = { .loader = loader, .path = path, .writer = writer };

	if (loader->binary) {
		const char *problem;
		struct binary_file *file = binary_load(loader->pool, loader->binary, &problem);

		if (!problem)
			add_binary(&ids, file);
		pool_free(file);
	}
	return ids;
}

uint32_t llvm_ids_translate(struct llvm_ids *ids, uint32_t packed_id)
{
	const size_t count = ids->other_ids.count;

	if (packed_id <= ids->named_count)
		return packed_id;
	if (!hash_map_get(&ids->other_ids, packed_id)) {
		ids->others = pool_reserve(ids->loader->pool, ids->others, &ids->other_capacity,
					   count + 1, sizeof packed_id);
		ids->others[count] = packed_id;
		hash_map_set(ids->loader->pool, &ids->other_ids, packed_id, (uint32_t)count + 1);
	}
	return ids->named_count + hash_map_get(&ids->other_ids, packed_id);
}

void llvm_ids_finish(struct llvm_ids *ids)
{
	struct loader *loader = ids->loader;

	add_other_ids(ids);
	if (!loader->binary)
		loader_warn(loader, "%s is an XRay log, which has no names: add --binary PROGRAM",
			    ids->path);
	else if (ids->other_ids.count)
		loader_warn(loader, "%s has functions that are not in %s; they go by number",
			    ids->path, loader->binary);
	hash_map_free(&ids->other_ids);
	pool_free(ids->others);
}
