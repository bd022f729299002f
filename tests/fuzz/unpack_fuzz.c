/* The unpacker, on any bytes that have the right checks; and the packer, on any words. */
#include "common/pack/pack.h"
#include "common/pack/unpack.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static struct luge_packer packer;
static struct luge_unpacker unpacker;

static size_t least(size_t a, size_t b)
{
	return a < b ? a : b;
}

/* The output has no room to spare, so that the sanitizer sees any word too many. */
static void unpack_with_good_checks(void)
{
	struct luge_packed_chunk *head = &unpacker.head;
	const size_t outline = head->outline_words * sizeof(uint32_t);
	uint32_t *words = malloc(head->words * sizeof *words + 1);

	head->body_check = luge_packed_check((char *)unpacker.body + outline,
					     head->block.chunk.size - sizeof *head - outline);
	head->head_check = luge_packed_head_check(head);
	luge_unpack(&unpacker, words);
	free(words);
}

/* Three counts, and then the body. */
static void unpack_anything(const uint8_t *bytes, size_t size)
{
	uint16_t counts[3];

	if (size < sizeof counts)
		return;
	memcpy(counts, bytes, sizeof counts);
	size = least(size - sizeof counts, LUGE_PACKED_MOST_BYTES);
	memcpy(unpacker.body, bytes + sizeof counts, size);
	unpacker.head = (struct luge_packed_chunk){
		.block = { .chunk = { .size = (uint32_t)(sizeof unpacker.head + size) },
			   .id_bits = 8 },
		.words = counts[0],
		.tokens = counts[1],
		.code_size = (uint32_t)least(counts[2], size),
	};
	unpack_with_good_checks();
}

/* The input is repeated, since the packer takes only what it can make smaller. Its last bytes then
 * say where to spoil the result. */
static void pack_and_unpack(const uint8_t *bytes, size_t size)
{
	enum { COPIES = 8 };
	const size_t count = least(size / sizeof(uint32_t), LUGE_PACKED_MOST_WORDS / COPIES);
	const size_t whole = COPIES * count * sizeof(uint32_t);
	uint32_t *words = malloc(whole + 1);
	uint32_t *again = malloc(whole + 1);

	for (size_t i = 0; i < COPIES; i++)
		memcpy(words + i * count, bytes, count * sizeof *words);
	if (luge_pack(&packer, &(struct luge_events_chunk){ .id_bits = 8 }, words,
		      (uint32_t)(COPIES * count))) {
		const size_t body = packer.head.block.chunk.size - sizeof packer.head;

		unpacker.head = packer.head;
		memcpy(unpacker.body, packer.body, body);
		if (!luge_packed_outline_is_sound(&unpacker.head) ||
		    !luge_unpack(&unpacker, again) || memcmp(words, again, whole) != 0)
			abort();
		((uint8_t *)unpacker.body)[(bytes[size - 1] << 8 | bytes[size - 2]) % body] ^=
			bytes[size - 3];
		unpack_with_good_checks();
	}
	free(words);
	free(again);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	unpack_anything(bytes, size);
	pack_and_unpack(bytes, size);
	return 0;
}
