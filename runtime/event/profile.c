#include "runtime/event/profile.h"

#include "runtime/clock.h"
#include "runtime/event/aside.h"
#include "runtime/modes/budget.h"
#include "runtime/thread.h"

#include <string.h>
#include <unistd.h>

enum {
	SLOT = sizeof(struct luge_profile_node),
	HEADER_SLOTS = sizeof(struct luge_profile_chunk) / SLOT,
	LARGEST_PART = 1 << 20,
	COUNTED_AT_ONCE = 1024,
};

static struct luge_profile_chunk *first_part(const struct luge_writer *writer)
{
	return (struct luge_profile_chunk *)writer->arena.start;
}

/* Parts double in size, and follow each other in the tree's slots. */
static void add_part(struct luge_writer *writer, struct luge_recording *recording)
{
	struct luge_arena *arena = &writer->arena;
	const size_t doubled = arena->used ? arena->used : (size_t)getpagesize();
	const size_t size = doubled < LARGEST_PART ? doubled : LARGEST_PART;
	struct luge_profile_chunk *part = (void *)(arena->start + arena->used);
	enum luge_loss loss = LUGE_LOSS_NO_MEMORY;

	if (arena->used + size <= sizeof writer->tree.memory->slots) {
		part->chunk = luge_file_chunk(&recording->file, LUGE_CHUNK_PROFILE, size);
		part->thread = writer->stream.info;
		part->first_node = writer->tree.count;
		loss = luge_file_append_mapped(&recording->file, part, size);
	}
	if (loss) {
		writer->is_losing = true;
		luge_recording_lose(recording, loss);
		return;
	}
	writer->tree.next_slot = (uint32_t)(arena->used / SLOT + HEADER_SLOTS);
	arena->used += size;
	writer->tree.end_slot = (uint32_t)(arena->used / SLOT);
	writer->tree.part_count = &part->count;
}

static struct luge_writer *writer_of(struct luge_calltree *tree)
{
	return (struct luge_writer *)((char *)tree - offsetof(struct luge_writer, tree));
}

static void grow_aside(void *context, struct luge_quiet *quiet)
{
	struct luge_recording *recording = luge_recording_acquire();
	struct luge_writer *writer =
		recording ? luge_writer_of(luge_os_local()->thread, recording) : NULL;

	(void)quiet;
	if (writer && writer == context)
		add_part(writer, recording);
	luge_recording_release();
}

static void grow(struct luge_calltree *tree)
{
	const uint64_t since = luge_clock_ticks();

	if (writer_of(tree)->is_losing)
		return;
	luge_aside(grow_aside, writer_of(tree));
	tree->paused += luge_clock_ticks() - since;
}

static void count_for_budget(struct luge_calltree *tree, uint32_t id, uint64_t ticks)
{
	struct luge_recording *recording = luge_recording_active;

	luge_budget_count_call(id, ticks);
	if (++writer_of(tree)->stream.sequence % COUNTED_AT_ONCE == 0 && recording)
		recording->sampled_events += 2 * (uint64_t)COUNTED_AT_ONCE;
}

static void plant(struct luge_writer *writer, struct luge_recording *recording)
{
	struct luge_calltree *tree = &writer->tree;

	luge_writer_new_stream(writer, recording);
	memset(tree, 0, sizeof *tree);
	tree->memory = (void *)writer->arena.start;
	add_part(writer, recording);
	if (writer->is_losing)
		return;
	tree->grow = grow;
	tree->ended = recording->options.budget ? count_for_budget : NULL;
	tree->current = &first_part(writer)->current;
	luge_calltree_plant(tree);
	writer->stored_info = &first_part(writer)->thread;
}

/* A new thread goes on with the tree of one that has ended, so that their number costs no space. */
static void attach(void *context, struct luge_quiet *quiet)
{
	struct luge_recording *recording = luge_recording_acquire();
	struct luge_writer *writer = NULL;
	bool is_fresh = false;

	(void)quiet;
	if (recording == context && recording->options.profile)
		writer = luge_writer_attach(recording, sizeof(struct luge_calltree_memory),
					    &is_fresh);
	if (writer && is_fresh)
		plant(writer, recording);
	if (writer && writer->has_new_owner && writer->tree.count) {
		struct luge_profile_chunk *part = first_part(writer);

		luge_calltree_unwind(&writer->tree);
		part->threads++;
		part->thread.tid = luge_os_thread_id();
		part->thread.alive_ticks = 0;
		luge_os_thread_name(part->thread.tid, part->thread.name);
	}
	if (writer)
		writer->has_new_owner = false;
	luge_recording_release();
}

void luge_profile_event(struct luge_recording *recording, uint32_t head, uint32_t position)
{
	const struct luge_local *local = luge_os_local();
	struct luge_writer *writer = luge_writer_of(local->thread, recording);
	unsigned lost = 1;

	/* Relaxed: it is 0 only in this thread's own child. */
	if (!writer || writer->has_new_owner ||
	    !atomic_load_explicit(&luge_hot.generation, memory_order_relaxed)) {
		luge_aside(attach, recording);
		writer = luge_writer_of(local->thread, recording);
	}
	if (writer && writer->tree.count) {
		const uint64_t now = luge_clock_ticks();

		lost = luge_calltree_add(&writer->tree, head & 3, head >> 2, position,
					 now - recording->absent_ticks);
	}
	if (lost && luge_recording_active == recording)
		luge_recording_count(&recording->file.header->lost, lost);
}
