#include "cli/push/outbox.h"

#include "cli/core/memory.h"

#include <stdlib.h>

enum { MOST_BYTES = 64 << 20, MOST_PARCELS = 240 };

struct parcel *parcel_create(enum table_id table)
{
	struct parcel *parcel = allocate(1, sizeof *parcel);

	parcel->table = table;
	return parcel;
}

void parcel_end_row(struct parcel *parcel, uint64_t key)
{
	const size_t count = parcel->row_count + 1;

	parcel->keys = reserve(parcel->keys, &parcel->key_capacity, count, sizeof *parcel->keys);
	parcel->ends = reserve(parcel->ends, &parcel->end_capacity, count, sizeof *parcel->ends);
	parcel->keys[parcel->row_count] = key;
	parcel->ends[parcel->row_count++] = parcel->body.size;
}

static void remove_at(struct parcel **link)
{
	struct parcel *parcel = *link;

	*link = parcel->next;
	buffer_free(&parcel->body);
	buffer_free(&parcel->url);
	buffer_free(&parcel->state);
	free(parcel->keys);
	free(parcel->ends);
	free(parcel);
}

void outbox_remove_first(struct outbox *outbox)
{
	remove_at(&outbox->first);
}

/* Names are never dropped, nor counted: each is queued once, so the ledgers bound them. */
static bool is_droppable(const struct parcel *parcel)
{
	return parcel->table == TABLE_WINDOWS || parcel->table == TABLE_SLOW_CALLS;
}

static bool is_over_limits(const struct outbox *outbox)
{
	size_t bytes = 0;
	size_t count = 0;

	for (const struct parcel *parcel = outbox->first; parcel; parcel = parcel->next) {
		bytes += is_droppable(parcel) ? parcel->body.size + parcel->state.size : 0;
		count += is_droppable(parcel);
	}
	return count > MOST_PARCELS || (count > 1 && bytes > MOST_BYTES);
}

static bool is_superseded(const struct parcel *parcel)
{
	for (const struct parcel *later = parcel->next; parcel->is_cumulative && later;
	     later = later->next)
		if (later->source == parcel->source)
			return true;
	return false;
}

static void drop_one(struct outbox *outbox)
{
	struct parcel **link = &outbox->first;

	while (*link && !is_superseded(*link))
		link = &(*link)->next;
	if (*link) {
		outbox->merged_windows++;
		remove_at(link);
		return;
	}
	/* The last window of a source may be all that is left of its run. */
	for (link = &outbox->first; *link && (!is_droppable(*link) || (*link)->is_cumulative);)
		link = &(*link)->next;
	if (!*link)
		for (link = &outbox->first; *link && !is_droppable(*link);)
			link = &(*link)->next;
	if (!*link)
		return;
	outbox->lost_windows += (*link)->table == TABLE_WINDOWS;
	outbox->lost_slow_calls += (*link)->row_count;
	remove_at(link);
}

void outbox_add(struct outbox *outbox, struct parcel *parcel)
{
	struct parcel **link = &outbox->first;

	while (*link)
		link = &(*link)->next;
	*link = parcel;
	if (!parcel->body.size)
		remove_at(link);
	while (is_over_limits(outbox))
		drop_one(outbox);
}
