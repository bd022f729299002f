#include "patcher/binary/coalesced.h"

#include <stdbool.h>
#include <stdlib.h>

/* The rows that one object file gave for one function. */
struct copy {
	uint64_t function;
	size_t first;
	size_t count;
};

_Static_assert(sizeof(struct copy) <= LUGE_SLED_MAP_ROW, "copies are listed in the rows' room");

static bool is_entry(uint8_t kind)
{
	return kind == LUGE_SLED_ENTRY || kind == LUGE_SLED_ENTRY_ARGUMENT;
}

/* Two copies of a function may stand together, and then the second one's entry parts them. */
static size_t list_copies(const struct luge_sled_map *map, struct copy *copies)
{
	size_t count = 0;

	for (size_t i = 0; i < map->count; i++) {
		const struct luge_sled sled = luge_sled_at(map, i);

		if (!count || sled.function != copies[count - 1].function || is_entry(sled.kind))
			copies[count++] = (struct copy){ sled.function, i, 0 };
		copies[count - 1].count++;
	}
	return count;
}

static int by_row(const void *left, const void *right)
{
	const struct copy *a = left;
	const struct copy *b = right;

	return (a->first > b->first) - (a->first < b->first);
}

static int by_function(const void *left, const void *right)
{
	const struct copy *a = left;
	const struct copy *b = right;

	if (a->function == b->function)
		return by_row(a, b);
	return a->function < b->function ? -1 : 1;
}

/* Judged by its first bytes. An event's sled is not judged, as it has several forms. */
static bool is_sled(const struct luge_code_source *code, struct luge_sled sled)
{
	static const uint8_t arm64[] = { 0x08, 0x00, 0x00, 0x14 }; /* b +32 */
	static const uint8_t x86_64[] = { 0xeb, 0x09 };            /* jmp +9 */
	const uint8_t *bytes = code->at(code->context, sled.address, sizeof arm64);

	if (!bytes || sled.kind >= LUGE_SLED_CUSTOM_EVENT)
		return bytes;
	if (code->cpu == LUGE_CPU_ARM64)
		return !memcmp(bytes, arm64, sizeof arm64);
	if (sled.kind != LUGE_SLED_EXIT)
		return !memcmp(bytes, x86_64, sizeof x86_64);
	/* ret, then the prefix or the opcode of a long nop */
	return bytes[0] == 0xc3 && (bytes[1] == 0x66 || bytes[1] == 0x2e || bytes[1] == 0x0f);
}

/* How many sleds of the function, which ends by `limit`, the copy names. 0 if it names anything
 * else. So no copy scores higher than the kept one. */
static size_t score(const struct luge_sled_map *map, const struct luge_code_source *code,
		    const struct copy *copy, uint64_t limit)
{
	for (size_t i = copy->first; i < copy->first + copy->count; i++) {
		const struct luge_sled sled = luge_sled_at(map, i);

		if (sled.address >= limit || !is_sled(code, sled))
			return 0;
	}
	return copy->count;
}

/* Takes them in order of function. The first wins a tie, as it does with the linker. */
static size_t keep_best(const struct luge_sled_map *map, const struct luge_code_source *code,
			struct copy *copies, size_t count)
{
	size_t kept = 0;

	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && copies[end].function == copies[first].function)
			end++;

		const uint64_t limit = end < count ? copies[end].function : UINT64_MAX;
		size_t best = first;

		for (size_t i = first + 1; i < end; i++)
			if (score(map, code, &copies[i], limit) >
			    score(map, code, &copies[best], limit))
				best = i;
		copies[kept++] = copies[best];
	}
	return kept;
}

static void write_row(const struct luge_sled_map *map, size_t index, uint8_t *row, uint64_t address)
{
	const struct luge_sled sled = luge_sled_at(map, index);
	const uint64_t distances[] = { sled.address - address, sled.function - (address + 8) };

	memcpy(row, map->bytes + index * LUGE_SLED_MAP_ROW, LUGE_SLED_MAP_ROW);
	memcpy(row, distances, sizeof distances);
}

struct luge_sled_map luge_sled_map_without_copies(const struct luge_sled_map *map,
						  const struct luge_code_source *code, void *room,
						  uint64_t address)
{
	struct copy *copies = room;
	size_t count = list_copies(map, copies);
	size_t rows = 0;

	qsort(copies, count, sizeof *copies, by_function);
	count = keep_best(map, code, copies, count);
	qsort(copies, count, sizeof *copies, by_row);
	for (size_t i = 0; i < count; i++)
		rows += copies[i].count;
	/* Backwards, so that rows overwrite only the copies that have been read. */
	for (size_t at = rows * LUGE_SLED_MAP_ROW; count--;) {
		const struct copy copy = copies[count];

		for (size_t i = copy.first + copy.count; i-- > copy.first;) {
			at -= LUGE_SLED_MAP_ROW;
			write_row(map, i, (uint8_t *)room + at, address + at);
		}
	}
	return (struct luge_sled_map){ room, address, rows };
}
