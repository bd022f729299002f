#include "runtime/store/packing.h"

#include "common/pack/pack.h"
#include "runtime/port/os.h"

/* There are as many as threads have ever needed at once. */
struct packer {
	struct packer *next;
	_Atomic bool is_taken; /* sequentially consistent, which hands the rest on */
	struct luge_packer room;
};

static struct packer *_Atomic packers;

static struct packer *take_packer(void)
{
	for (struct packer *packer = packers; packer; packer = packer->next)
		if (!packer->is_taken && !atomic_exchange(&packer->is_taken, true))
			return packer;

	struct packer *packer = luge_os_allocate(sizeof *packer);

	if (!packer)
		return NULL;
	luge_os_unlock_pages(packer, sizeof *packer);
	packer->is_taken = true;
	packer->next = packers;
	while (!atomic_compare_exchange_weak(&packers, &packer->next, packer))
		continue;
	return packer;
}

void luge_packers_forked(void)
{
	for (struct packer *packer = packers; packer; packer = packer->next)
		if (packer->is_taken)
			packer->is_taken = false;
}

/* The file stays at version 1, so that the first release's runtime can still join it. That
 * release's reader would pass over packed blocks without a word, so it is left a warning. Relaxed:
 * the flag only picks who does that. */
static void note_packing(struct luge_file *file)
{
	static const char text[] = "most events of this trace are packed, and only a newer luge "
				   "can read those: these counts and times are partial";

	if (__atomic_fetch_or(&file->header->flags, LUGE_FILE_PACKED, __ATOMIC_RELAXED) &
	    LUGE_FILE_PACKED)
		return;

	const struct luge_note_chunk note = {
		.chunk = luge_file_chunk(file, LUGE_CHUNK_NOTE, sizeof note + sizeof text),
		.kind = LUGE_NOTE_WARNING,
		.unless_known = LUGE_CHUNK_PACKED,
	};

	luge_file_append(file, &note, sizeof note, text, sizeof text);
}

enum luge_loss luge_block_append(struct luge_file *file, const struct luge_events_chunk *block,
				 uint32_t count)
{
	const uint32_t *words = (const uint32_t *)(block + 1);
	struct luge_events_chunk head = *block;
	struct packer *packer = luge_file_obstacle(file) ? NULL : take_packer();
	enum luge_loss loss;

	head.chunk.size = (uint32_t)(sizeof head + count * sizeof *words);
	head.live = 0;
	if (packer && luge_pack(&packer->room, &head, words, count)) {
		note_packing(file);
		loss = luge_file_append(file, &packer->room.head,
					packer->room.head.block.chunk.size, NULL, 0);
	} else {
		loss = luge_file_append(file, &head, sizeof head, words, count * sizeof *words);
	}
	if (packer)
		packer->is_taken = false;
	return loss;
}
