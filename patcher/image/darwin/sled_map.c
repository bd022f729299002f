/* An image's sled map, less the rows of functions that the linker coalesced. */
#include "patcher/binary/coalesced.h"
#include "patcher/image/darwin/images.h"

#include <mach-o/loader.h>
#include <sys/mman.h>

/* One for each file, and never freed: whoever finds the file loaded again in the same place may
 * still read the rows of its last load. */
struct sifted_map {
	struct sifted_map *next;
	uint64_t fingerprint;
	const void *headers; /* of the load that the rows describe */
	size_t size;
	uint8_t rows[];
};

/* Holding the images guards it. */
static struct sifted_map *sifted_maps;

static const uint8_t *code_at(const void *context, uint64_t address, size_t size)
{
	const struct luge_image *image = context;

	for (size_t i = 0; i < LUGE_IMAGE_CODE_RANGES; i++)
		if (luge_range_holds(image->code[i], address) &&
		    size <= image->code[i].end - address)
			return (const uint8_t *)address;
	return NULL;
}

/* The fingerprint covers the section's size. */
static struct sifted_map *room_for(const struct luge_image *image, size_t size)
{
	struct sifted_map *map = sifted_maps;

	while (map && map->fingerprint != image->fingerprint)
		map = map->next;
	if (map)
		return map;
	map = mmap(NULL, sizeof *map + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
	if (map == MAP_FAILED)
		return NULL;
	*map = (struct sifted_map){ .next = sifted_maps, .fingerprint = image->fingerprint };
	return sifted_maps = map;
}

static void sift(struct sifted_map *map, const struct luge_image *image, struct luge_span section)
{
	const struct mach_header_64 *header = image->headers;
	const enum luge_cpu cpu =
		header->cputype == CPU_TYPE_ARM64 ? LUGE_CPU_ARM64 : LUGE_CPU_X86_64;
	const struct luge_code_source code = { cpu, code_at, image };
	const struct luge_sled_map whole = { section.bytes, (uintptr_t)section.bytes,
					     section.size / LUGE_SLED_MAP_ROW };
	const struct luge_sled_map sifted =
		luge_sled_map_without_copies(&whole, &code, map->rows, (uintptr_t)map->rows);

	map->size = sifted.count * LUGE_SLED_MAP_ROW;
	map->headers = header;
}

/* Without memory the section itself has to do. */
struct luge_span luge_image_sled_map(const struct luge_image *image)
{
	const struct luge_span section = luge_image_section(image, LUGE_SLED_MAP_SECTION);
	struct sifted_map *map = section.size ? room_for(image, section.size) : NULL;

	if (!map)
		return section;
	if (map->headers != image->headers)
		sift(map, image, section);
	return (struct luge_span){ map->rows, map->size };
}
