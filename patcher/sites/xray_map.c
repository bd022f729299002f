#include "patcher/sites/xray_map.h"

#include <stdio.h>

/* The file says where the map was linked. It is believed only if that lies inside the image. */
static struct luge_span map_by_file(const struct luge_image *image,
				    const struct luge_binary *binary)
{
	const uintptr_t start = image->bias + binary->sleds.address;
	const size_t count = binary->sleds.count;

	if (!luge_range_holds(image->span, start) ||
	    count > (image->span.end - start) / LUGE_SLED_MAP_ROW)
		return (struct luge_span){ 0 };
	return (struct luge_span){ (const uint8_t *)start, count * LUGE_SLED_MAP_ROW };
}

static bool find_map(const struct luge_image *image, const struct luge_binary *binary,
		     struct luge_sites *sites)
{
	/* Mach-O's map needs sifting, and its headers in memory always lead to it. */
	const bool is_elf = binary && binary->format == LUGE_BINARY_ELF;
	struct luge_span map = is_elf ? map_by_file(image, binary) : (struct luge_span){ 0 };

	if (!map.size)
		map = luge_image_sled_map(image);
	sites->table = map.bytes;
	sites->count = map.size / LUGE_SLED_MAP_ROW;
	return sites->count;
}

static bool read_rows(const struct luge_sites *sites, size_t first, size_t count,
		      struct luge_site *decoded, char problem[LUGE_SITES_PROBLEM_SIZE])
{
	const struct luge_sled_map map = { sites->table, (uintptr_t)sites->table, sites->count };

	for (size_t i = 0; i < count; i++) {
		const struct luge_sled row = luge_sled_at(&map, first + i);

		decoded[i] = (struct luge_site){ row.address, row.function, row.kind };
		if (row.version == LUGE_SLED_MAP_VERSION)
			continue;
		if (problem)
			snprintf(problem, LUGE_SITES_PROBLEM_SIZE,
				 "its " LUGE_SLED_MAP_SECTION
				 " has version %u, and luge knows only version %d",
				 row.version, LUGE_SLED_MAP_VERSION);
		return false;
	}
	return true;
}

const struct luge_site_provider luge_xray_map_provider = { find_map, read_rows };
