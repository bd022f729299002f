/* Allocations that can be freed one by one, or all together after a failure. When memory runs out,
 * the functions here fail through the pool's trap (trap.h). A pool is for one thread at a time. */
#ifndef LUGE_READER_BASE_POOL_H
#define LUGE_READER_BASE_POOL_H

#include "reader/base/trap.h"

#include <stddef.h>

/* Stands before each allocation, and links those of a pool into a ring. */
struct pool_link {
	struct pool_link *next;
	struct pool_link *previous;
	void (*cleanup)(void *memory);
} __attribute__((aligned(16)));

struct pool {
	struct pool_link ring;
	struct trap *trap;
};

/* The pool must not move afterwards. */
void pool_init(struct pool *pool, struct trap *trap);

/* Frees all that the pool holds, and leaves it ready for use. */
void pool_clear(struct pool *pool);

/* Zeroed room for `count` items. */
__attribute__((returns_nonnull)) void *pool_allocate(struct pool *pool, size_t count, size_t size);

/* Returns `items`, which may be NULL, moved if need be to have room for `wanted` items. New room is
 * zeroed. After a failure `items` and `*capacity` are as they were. */
__attribute__((returns_nonnull)) void *pool_reserve(struct pool *pool, void *items,
						    size_t *capacity, size_t wanted, size_t size);

/* The same, but returns NULL if memory ran out: for a callback of another library. */
void *pool_try_reserve(struct pool *pool, void *items, size_t *capacity, size_t wanted,
		       size_t size);

/* A copy of the bytes, followed by a NUL. */
__attribute__((returns_nonnull)) char *pool_copy(struct pool *pool, const void *bytes, size_t size);

__attribute__((format(printf, 2, 3), returns_nonnull)) char *pool_format(struct pool *pool,
									 const char *format, ...);

/* Has `cleanup` called just before `memory` is freed, to close a file or the like that it holds.
 * It must not touch other allocations of the pool, which may be gone. */
void pool_set_cleanup(void *memory, void (*cleanup)(void *memory));

/* Frees one allocation. Accepts NULL. */
void pool_free(void *memory);

/* Empties the pool without freeing anything. What it held now forms a group, which
 * pool_free_group() frees given any of its members. This is how a result outlives its making. */
void pool_detach(struct pool *pool);

/* Accepts NULL. */
void pool_free_group(void *member);

_Noreturn void pool_fail_no_memory(const struct pool *pool);

#endif
