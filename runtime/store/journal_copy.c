#include "runtime/store/journal_copy.h"

#include "runtime/port/os.h"
#include "runtime/store/segment.h"

enum { MOST_GENERATIONS = 4096, HEADER = sizeof(struct luge_segment_chunk) };

/* A segment that is freed meanwhile is passed over. It is read and not mapped, since most of it may
 * have no room on the disk. */
static enum luge_loss copy_segment(struct luge_directory *directory,
				   const struct luge_segment_search *at, uint8_t *buffer,
				   struct luge_file *file)
{
	struct luge_segment_chunk header;

	if (luge_file_read(directory->file, &header, HEADER, at->row->offset) != HEADER)
		return LUGE_LOSS_NO_ACCESS;
	if (header.used <= HEADER || header.used > directory->segment_size)
		return LUGE_LOSS_NONE;

	const size_t size = header.used - HEADER;

	if (luge_file_read(directory->file, buffer, size, at->row->offset + HEADER) !=
	    (ssize_t)size)
		return LUGE_LOSS_NO_ACCESS;
	if (luge_claim_of(at->row).owner.process != at->claim.owner.process)
		return LUGE_LOSS_NONE;
	return luge_file_append(file, buffer, size, NULL, 0);
}

static enum luge_loss copy_process(struct luge_directory *directory, struct luge_owner owner,
				   uint8_t *buffer, struct luge_file *file)
{
	enum luge_loss loss = LUGE_LOSS_NONE;

	for (struct luge_segment_search at = { 0 }; !loss && luge_segment_next(directory, &at);)
		if (at.claim.state >= LUGE_NAMES && at.claim.owner.process == owner.process)
			loss = copy_segment(directory, &at, buffer, file);
	return loss;
}

enum luge_loss luge_journal_copy(struct luge_directory *directory, struct luge_file *file)
{
	uint8_t *buffer = luge_os_allocate(LUGE_LARGEST_BLOCK);
	struct luge_owner owner = directory->self;
	enum luge_loss loss = LUGE_LOSS_NONE;

	if (!buffer)
		return LUGE_LOSS_NO_MEMORY;
	for (int i = 0; !loss && i < MOST_GENERATIONS; i++) {
		const struct luge_segment_row *row = luge_owner_row(directory, owner);

		if (!row)
			break;
		loss = copy_process(directory, owner, buffer, file);
		owner = row->process.names;
	}
	munmap(buffer, LUGE_LARGEST_BLOCK);
	return loss;
}
