#include "runtime/features/upkeep/idle_rings.h"

#include "runtime/features/snapshot/snapshot.h"
#include "runtime/record/writer.h"
#include "runtime/store/ring.h"
#include "runtime/store/sweep.h"

/* So many stay, since threads that come and go would otherwise leave no history at all. */
enum { SPARED_RINGS = 2 };

/* Its next thread finds the writer not set up, and begins a new ring. */
static void retire(struct luge_thread *thread)
{
	struct luge_writer *writer = luge_writer_of(thread, luge_own_recording());

	if (!writer)
		return;
	writer->serial = 0;
	for (uint32_t i = 0; i < writer->blocks.count; i++)
		luge_ring_retire(writer->blocks.directory, writer->blocks.all[i].row);
	luge_arena_blank(&writer->arena);
}

static bool has_idle_ring(const struct luge_thread *thread)
{
	return thread->is_ending && luge_writer_of(thread, luge_own_recording());
}

static void give_back(struct luge_directory *directory)
{
	struct luge_guard guard;
	unsigned idle = 0;
	bool has_retired = false;

	for (const struct luge_thread *thread = luge_thread_first(); thread; thread = thread->next)
		idle += has_idle_ring(thread);
	/* A snapshot may be reading any ring. */
	if (idle <= SPARED_RINGS || !luge_snapshots_try_to_exclude(&guard))
		return;
	for (struct luge_thread *thread = luge_thread_first(); thread && idle > SPARED_RINGS;
	     thread = thread->next) {
		if (has_idle_ring(thread) && luge_thread_visit_ended(thread, retire)) {
			has_retired = true;
			idle--;
		}
	}
	luge_snapshots_allow(&guard);
	if (has_retired) {
		directory->shared->found_too_many = 0;
		luge_sweep(directory);
	}
}

void luge_idle_rings_give_back(void)
{
	struct luge_recording *own = luge_own_recording();

	luge_recording_acquire();

	struct luge_directory *directory =
		own->is_open ? luge_description_directory(&own->description) : NULL;

	/* That is set only while a count has found the rings too large. */
	if (directory && directory->shared->found_too_many)
		give_back(directory);
	luge_recording_release();
}
