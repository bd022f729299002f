#include "runtime/store/calltree.h"

#include "runtime/base/contract.h"
#include "runtime/base/guard.h"
#include "runtime/port/os.h"

#include <stdatomic.h>
#include <string.h>

/* Each array grows to four times its size, so those that it leaves behind add a third. */
enum {
	GROWTH_BITS = 2,
	FIRST_CALLS = 127,
	FIRST_WAITING = 64,
	FIRST_BUCKET_BITS = 9,
	MOST_BUCKET_BITS = 19,
	BUCKETS_FOR_A_NODE = 2, /* sparse, so that a search seldom looks at a wrong node */
};

_Static_assert(sizeof(struct luge_node_links) <= sizeof((struct luge_profile_node *)0)->scratch,
	       "the links fit in a node");

static void *new_array(struct luge_calltree *tree, size_t size)
{
	void *array = tree->array_count < LUGE_CALLTREE_ARRAYS ? luge_os_allocate(size) : NULL;

	if (array)
		tree->arrays[tree->array_count++] =
			(struct luge_region){ .start = array, .size = size };
	return array;
}

static bool enlarge_calls(struct luge_calltree *tree)
{
	const uint32_t larger = tree->calls ? tree->call_room << GROWTH_BITS : FIRST_CALLS;
	const uint32_t room = larger < LUGE_CALLTREE_DEPTH ? larger : LUGE_CALLTREE_DEPTH;
	struct luge_open_call *calls = new_array(tree, (1 + room) * sizeof *calls);

	if (!calls)
		return false;
	calls++;
	if (tree->calls)
		memcpy(calls, tree->calls, tree->call_room * sizeof *calls);
	tree->calls = calls;
	/* Release, here and below: if another thread forks now, the child, which reuses this tree,
	 * must not find the new size with the old array. */
	atomic_thread_fence(memory_order_release);
	tree->call_room = room;
	return true;
}

static bool enlarge_waiting(struct luge_calltree *tree)
{
	struct luge_waiting_fibers *waiting = &tree->waiting;
	const uint32_t room = waiting->room ? waiting->room << GROWTH_BITS : FIRST_WAITING;
	struct luge_waiting_call *slots =
		room <= LUGE_CALLTREE_WAITING ? new_array(tree, room * sizeof *slots) : NULL;

	if (!slots)
		return false;
	if (waiting->room)
		memcpy(slots, waiting->slots, waiting->room * sizeof *slots);
	waiting->slots = slots;
	atomic_thread_fence(memory_order_release);
	waiting->room = room;
	return true;
}

static size_t bucket_count(const struct luge_calltree *tree)
{
	return tree->bucket_shift ? (size_t)1 << (32 - tree->bucket_shift) : 0;
}

static void rehash(struct luge_calltree *tree, struct luge_profile_node *chain)
{
	while (chain) {
		struct luge_profile_node *node = chain;
		struct luge_profile_node **bucket =
			luge_calltree_bucket(tree, luge_node_links(node)->hash);

		chain = luge_node_links(node)->next_in_bucket;
		luge_node_links(node)->next_in_bucket = *bucket;
		*bucket = node;
	}
}

static bool enlarge_buckets(struct luge_calltree *tree)
{
	struct luge_profile_node **old = tree->buckets;
	const size_t old_count = bucket_count(tree);
	const uint32_t bits = old_count ? 32 - tree->bucket_shift + GROWTH_BITS : FIRST_BUCKET_BITS;
	struct luge_profile_node **buckets = new_array(tree, sizeof(void *) << bits);

	if (!buckets)
		return false;
	tree->buckets = buckets;
	atomic_thread_fence(memory_order_release);
	tree->bucket_shift = 32 - bits;
	tree->crowded_at = bits < MOST_BUCKET_BITS ? (1U << bits) / BUCKETS_FOR_A_NODE : UINT32_MAX;
	for (size_t i = 0; i < old_count; i++)
		rehash(tree, old[i]);
	return true;
}

bool luge_calltree_enlarge(struct luge_calltree *tree, enum luge_calltree_need need)
{
	LUGE_ASSERT(luge_is_guarded() && need != LUGE_CALLTREE_MORE_NODES);
	if (need == LUGE_CALLTREE_MORE_WAITING)
		return enlarge_waiting(tree);
	return need == LUGE_CALLTREE_MORE_CALLS ? enlarge_calls(tree) : enlarge_buckets(tree);
}

/* `root` and the owner's pointers stay, since an interrupted event may yet follow them. */
bool luge_calltree_clear(struct luge_calltree *tree)
{
	LUGE_ASSERT(luge_is_guarded());
	tree->count = tree->depth = 0;
	tree->last_ticks = tree->paused = 0;
	tree->sampled = NULL;
	tree->fibers = (struct luge_fiber_state){ 0 };
	luge_waiting_forget(&tree->waiting);
	tree->part = tree->part_end = NULL;
	tree->current = tree->current ? tree->current : &tree->own_current;
	if (!luge_os_may(LUGE_CALLS_STORE))
		return false;
	if (bucket_count(tree))
		luge_unmap_to_blank(tree->buckets, bucket_count(tree) * sizeof(void *));
	return (tree->call_room || enlarge_calls(tree)) &&
	       (bucket_count(tree) || enlarge_buckets(tree));
}

void luge_calltree_give(struct luge_calltree *tree, struct luge_profile_node *nodes, size_t count)
{
	tree->part = tree->next = nodes;
	tree->part_end = nodes + count;
}

void luge_calltree_free(struct luge_calltree *tree)
{
	const struct luge_calltree former = *tree;

	*tree = (struct luge_calltree){ 0 };
	for (uint32_t i = 0; i < former.array_count; i++)
		munmap(former.arrays[i].start, former.arrays[i].size);
}
