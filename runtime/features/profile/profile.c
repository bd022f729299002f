#include "runtime/features/profile/profile.h"

#include <unistd.h>

enum {
	LARGEST_PART = 1 << 20,
	LARGEST_REGION = 8 << 20,
	NODES_AHEAD = 4000,
	CALLS_AHEAD = 2048,
	QUEUED_EVENTS = 1 << 22,
	QUEUE_WORDS = QUEUED_EVENTS * LUGE_QUEUED_WORDS(sizeof(struct luge_profile_event)),
};

struct luge_thread_key luge_profile_key;
struct luge_backoff luge_profile_newcomers;

/* As much again as the tree has, within a page and `most`. */
static size_t doubling(const struct luge_profile *profile, size_t most)
{
	const size_t size = profile->mapped ? profile->mapped : (size_t)getpagesize();

	return size < most ? size : most;
}

/* As with blocks, an event that a handler has interrupted may store to it after a fork. */
static bool take_region(struct luge_profile *profile)
{
	const size_t size = doubling(profile, LARGEST_REGION);
	uint8_t *start = luge_arena_take_for_blocks(&profile->writer->arena, size);

	profile->spare = start;
	profile->spare_size = start ? size : 0;
	return start;
}

/* A part is a chunk of the file, mapped into the thread's arena. An attempt that fails may still
 * use up its room in the file, so the next one asks for only a page. */
static enum luge_loss add_part(struct luge_profile *profile, struct luge_file *file)
{
	if (profile->tree.count >= LUGE_CALLTREE_NODES ||
	    (!profile->spare_size && !take_region(profile)))
		return LUGE_LOSS_NO_MEMORY;

	struct luge_profile_chunk *part = (void *)profile->spare;
	const size_t most = profile->spare_size < LARGEST_PART ? profile->spare_size : LARGEST_PART;
	const bool is_retry = luge_backoff_is_failing(&profile->backoffs[LUGE_CALLTREE_MORE_NODES]);
	const size_t size = is_retry ? (size_t)getpagesize() : doubling(profile, most);

	part->chunk = luge_file_chunk(file, LUGE_CHUNK_PROFILE, size);
	part->thread = profile->writer->stream.info;
	part->first_node = profile->tree.count;

	const enum luge_loss loss = luge_file_append_mapped(file, part, size);

	if (loss)
		return loss;
	profile->spare += size;
	profile->spare_size -= size;
	if (!profile->mapped)
		profile->first_part = part;
	profile->mapped += size;
	luge_calltree_give(&profile->tree, (struct luge_profile_node *)(part + 1),
			   (size - sizeof *part) / sizeof(struct luge_profile_node));
	profile->tree.part_count = &part->count;
	return LUGE_LOSS_NONE;
}

/* Takes the outcome of an attempt to meet a need, and returns whether it did. */
static bool conclude(struct luge_profile *profile, struct luge_recording *recording,
		     enum luge_calltree_need need, enum luge_loss loss)
{
	if (loss && need != LUGE_CALLTREE_MORE_BUCKETS)
		luge_recording_lose(recording, loss);
	return luge_backoff_note(&profile->backoffs[need], !loss);
}

/* The recording may have ended since the event began. */
static bool is_for(const struct luge_profile *profile, const struct luge_recording *recording)
{
	return recording && luge_writer_of(luge_os_local()->thread, recording) == profile->writer;
}

static enum luge_loss meet(struct luge_profile *profile, struct luge_recording *recording,
			   enum luge_calltree_need need)
{
	if (need == LUGE_CALLTREE_MORE_NODES)
		return add_part(profile, &recording->file);
	return luge_calltree_enlarge(&profile->tree, need) ? LUGE_LOSS_NONE : LUGE_LOSS_NO_MEMORY;
}

void luge_profile_make_room(void *context, struct luge_guard *guard)
{
	const struct luge_profile_growth *growth = context;
	struct luge_profile *profile = growth->profile;
	struct luge_recording *recording = luge_recording_acquire();

	(void)guard;
	if (is_for(profile, recording))
		conclude(profile, recording, growth->need, meet(profile, recording, growth->need));
	luge_recording_release();
}

/* Sled code can only count the events that the queue had no memory for. This names the cause. */
static void explain_queue(const struct luge_profile *profile)
{
	struct luge_recording *recording = luge_recording_acquire();

	if (is_for(profile, recording))
		luge_recording_lose(recording, LUGE_LOSS_NO_MEMORY);
	luge_recording_release();
}

static void add_queued(void *context, const void *item)
{
	struct luge_profile_draining *draining = context;
	const struct luge_profile_event *event = item;

	draining->lost += luge_calltree_add(&draining->profile->tree, event->tag & 3,
					    luge_tag_id(event->tag), event->position, event->ticks);
}

void luge_profile_drain(void *context, struct luge_guard *guard)
{
	struct luge_profile_draining *draining = context;

	(void)guard;
	if (luge_backoff_is_failing(&draining->profile->queue.backoff))
		explain_queue(draining->profile);
	luge_signal_queue_drain(&draining->profile->queue, add_queued, draining);
	luge_signal_queue_mark(&draining->profile->queue, 0, memory_order_relaxed);
}

/* Drops what an earlier recording left, but for the memory of the tree's arrays and the queue. */
static void reset(struct luge_profile *profile, struct luge_writer *writer,
		  struct luge_recording *recording)
{
	luge_writer_new_stream(writer, recording);
	profile->writer = writer;
	profile->spare_size = profile->mapped = 0;
	profile->tree.count = 0;
	profile->tree.grow = luge_profile_grow;
	profile->tree.stack_top = luge_os_stack_top();
	profile->tree.ended = recording->options.budget ? luge_profile_count_call : NULL;
	profile->queue.capacity = QUEUE_WORDS;
	luge_signal_queue_drain(&profile->queue, NULL, NULL);
	luge_signal_queue_mark(&profile->queue, 0, memory_order_relaxed);
	luge_backoff_note(&profile->queue.backoff, true);
	for (size_t need = 0; need < LUGE_CALLTREE_NEEDS; need++)
		luge_backoff_note(&profile->backoffs[need], true);
}

static bool begin_tree(struct luge_profile *profile, struct luge_recording *recording)
{
	struct luge_calltree *tree = &profile->tree;
	const enum luge_loss loss = luge_calltree_clear(tree) ? add_part(profile, &recording->file)
							      : LUGE_LOSS_NO_MEMORY;

	if (!conclude(profile, recording, LUGE_CALLTREE_MORE_NODES, loss))
		return false;
	tree->current = &profile->first_part->current;
	luge_calltree_begin(tree);
	profile->writer->stored_info = &profile->first_part->thread;
	return true;
}

/* A new thread goes on with the tree of one that has ended, so that threads which come and go take
 * no more room. */
static void take_over_tree(struct luge_profile *profile)
{
	struct luge_profile_chunk *part = profile->first_part;

	luge_profile_drain(&(struct luge_profile_draining){ profile, 0 }, NULL);
	luge_calltree_unwind(&profile->tree);
	part->threads++;
	part->thread.tid = luge_os_thread_id();
	part->thread.alive_ticks = 0;
	luge_os_thread_name(part->thread.tid, part->thread.name);
}

static void attach(struct luge_recording *recording)
{
	const bool is_newcomer = !luge_os_local()->thread;
	bool is_fresh = false;
	struct luge_writer *writer = luge_writer_attach(recording, &is_fresh);

	if (is_newcomer)
		luge_backoff_note(&luge_profile_newcomers, writer);
	if (!writer) {
		luge_recording_lose(recording, LUGE_LOSS_NO_MEMORY);
		return;
	}

	struct luge_profile *profile = luge_profile_of(luge_os_local()->thread, recording);

	if (is_fresh)
		reset(profile, writer, recording);
	if (profile->tree.count ? writer->has_new_owner : begin_tree(profile, recording))
		take_over_tree(profile);
	writer->has_new_owner = false;
}

void luge_profile_attach(void *context, struct luge_guard *guard)
{
	struct luge_recording *recording = luge_recording_acquire();

	(void)guard;
	if (recording == context && recording->sink == &luge_profile_sink)
		attach(recording);
	luge_recording_release();
}

/* A tree takes up only its newest part, so the rest of a small one is passed over. */
static void take_room_ahead(struct luge_recording *recording)
{
	if (recording->sink != &luge_profile_sink)
		return;
	attach(recording);

	const struct luge_thread *thread = luge_os_local()->thread;
	const struct luge_writer *writer = luge_writer_of(thread, recording);
	struct luge_profile *profile = writer ? luge_profile_of(thread, recording) : NULL;

	if (!profile || !profile->tree.count)
		return;
	while (profile->tree.part_end - profile->tree.next < NODES_AHEAD)
		if (!conclude(profile, recording, LUGE_CALLTREE_MORE_NODES,
			      add_part(profile, &recording->file)))
			break;
	while (profile->tree.call_room < CALLS_AHEAD)
		if (!luge_calltree_enlarge(&profile->tree, LUGE_CALLTREE_MORE_CALLS))
			break;
}

static void init(void)
{
	luge_profile_key = luge_thread_key_create(LUGE_SLOTS * sizeof(struct luge_profile));
}

static void configure(struct luge_recording *recording)
{
	if (!recording->options.profile)
		return;
	recording->sink = &luge_profile_sink;
	recording->file_flags |= LUGE_FILE_PROFILE;
}

const struct luge_feature luge_profile_feature = { .init = init,
						   .configure = configure,
						   .storing_ends = take_room_ahead };
