#include "runtime/features/profile/profile.h"

#include <unistd.h>

enum {
	SLOT = sizeof(struct luge_profile_node),
	HEADER_SLOTS = sizeof(struct luge_profile_chunk) / SLOT,
	LARGEST_PART = 1 << 20,
	QUEUED_EVENTS = 1 << 22,
	QUEUE_WORDS = QUEUED_EVENTS * LUGE_QUEUED_WORDS(sizeof(struct luge_profile_event)),
};

/* What a thread's arena holds. The file is mapped over the tree's slots, in parts that each begin
 * with a chunk header. */
struct memory {
	struct luge_calltree_memory tree;
	uint64_t queue[QUEUE_WORDS];
};

struct luge_thread_key luge_profile_key;

static struct luge_profile_chunk *first_part(const struct luge_profile *profile)
{
	return (struct luge_profile_chunk *)profile->tree.memory;
}

/* Parts double in size. */
static void add_part(struct luge_profile *profile, struct luge_recording *recording)
{
	struct luge_writer *writer = profile->writer;
	const size_t doubled = profile->mapped ? profile->mapped : (size_t)getpagesize();
	const size_t size = doubled < LARGEST_PART ? doubled : LARGEST_PART;
	struct luge_profile_chunk *part = (void *)((char *)first_part(profile) + profile->mapped);
	enum luge_loss loss = LUGE_LOSS_NO_MEMORY;

	if (profile->mapped + size <= sizeof profile->tree.memory->slots) {
		part->chunk = luge_file_chunk(&recording->file, LUGE_CHUNK_PROFILE, size);
		part->thread = writer->stream.info;
		part->first_node = profile->tree.count;
		loss = luge_file_append_mapped(&recording->file, part, size);
	}
	if (loss) {
		writer->is_losing = true;
		luge_recording_lose(recording, loss);
		return;
	}
	profile->tree.next_slot = (uint32_t)(profile->mapped / SLOT + HEADER_SLOTS);
	profile->mapped += size;
	profile->tree.end_slot = (uint32_t)(profile->mapped / SLOT);
	profile->tree.part_count = &part->count;
}

void luge_profile_add_part(void *context, struct luge_guard *guard)
{
	struct luge_profile *profile = context;
	struct luge_recording *recording = luge_recording_acquire();
	const struct luge_writer *writer =
		recording ? luge_writer_of(luge_os_local()->thread, recording) : NULL;

	(void)guard;
	/* The recording may have ended since the event began. */
	if (writer && writer == profile->writer)
		add_part(profile, recording);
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
	luge_signal_queue_drain(&draining->profile->queue, add_queued, draining);
	luge_signal_queue_mark(&draining->profile->queue, 0, memory_order_relaxed);
}

/* The tree is left without a root if the file has no room for one. */
static void begin_tree(struct luge_profile *profile, struct luge_writer *writer,
		       struct luge_recording *recording)
{
	struct memory *memory = luge_arena_take(&writer->arena, sizeof *memory);
	struct luge_calltree *tree = &profile->tree;

	if (!memory) {
		*profile = (struct luge_profile){ .writer = writer };
		luge_recording_lose(recording, LUGE_LOSS_NO_MEMORY);
		return;
	}
	luge_writer_new_stream(writer, recording);
	*profile = (struct luge_profile){
		.tree = { .memory = &memory->tree },
		.queue = { .words = memory->queue, .capacity = QUEUE_WORDS },
		.writer = writer,
	};
	add_part(profile, recording);
	if (writer->is_losing)
		return;
	tree->grow = luge_profile_grow;
	tree->ended = recording->options.budget ? luge_profile_count_call : NULL;
	tree->current = &first_part(profile)->current;
	luge_calltree_init(tree);
	writer->stored_info = &first_part(profile)->thread;
}

/* A new thread goes on with the tree of one that has ended, so that threads which come and go take
 * no more room. */
static void take_over_tree(struct luge_profile *profile)
{
	struct luge_profile_chunk *part = first_part(profile);

	luge_profile_drain(&(struct luge_profile_draining){ profile, 0 }, NULL);
	luge_calltree_unwind(&profile->tree);
	part->threads++;
	part->thread.tid = luge_os_thread_id();
	part->thread.alive_ticks = 0;
	luge_os_thread_name(part->thread.tid, part->thread.name);
}

static void attach(struct luge_recording *recording)
{
	bool is_fresh = false;
	struct luge_writer *writer = luge_writer_attach(recording, &is_fresh);

	if (!writer)
		return;

	struct luge_profile *profile = luge_profile_of(luge_os_local()->thread, recording);

	if (is_fresh)
		begin_tree(profile, writer, recording);
	if (writer->has_new_owner && profile->tree.count)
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

const struct luge_feature luge_profile_feature = { .init = init, .configure = configure };
