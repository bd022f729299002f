#include "reader/base/pool.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct pool_link *link_of(void *memory)
{
	return (struct pool_link *)memory - 1;
}

/* Makes its neighbours point to a link that is new or has moved. */
static void *join_ring(struct pool_link *link)
{
	link->next->previous = link->previous->next = link;
	return link + 1;
}

static void *add(struct pool *pool, struct pool_link *link)
{
	*link = (struct pool_link){ .next = pool->ring.next, .previous = &pool->ring };
	return join_ring(link);
}

static void leave_ring(const struct pool_link *link)
{
	link->previous->next = link->next;
	link->next->previous = link->previous;
}

static void destroy(struct pool_link *link)
{
	if (link->cleanup)
		link->cleanup(link + 1);
	free(link);
}

/* Frees every link of the ring but this one. */
static void destroy_others(const struct pool_link *kept)
{
	for (struct pool_link *link = kept->next, *next; link != kept; link = next) {
		next = link->next;
		destroy(link);
	}
}

/* Returns false if the size overflows. */
static bool size_with_link(size_t count, size_t size, size_t *bytes)
{
	return !__builtin_mul_overflow(count, size, bytes) &&
	       !__builtin_add_overflow(*bytes, sizeof(struct pool_link), bytes);
}

void pool_init(struct pool *pool, struct trap *trap)
{
	*pool = (struct pool){ .ring = { &pool->ring, &pool->ring, NULL }, .trap = trap };
}

void pool_clear(struct pool *pool)
{
	destroy_others(&pool->ring);
	pool_init(pool, pool->trap);
}

void pool_fail_no_memory(const struct pool *pool)
{
	trap_fail(pool->trap, READ_NO_MEMORY, OUT_OF_MEMORY);
}

void *pool_allocate(struct pool *pool, size_t count, size_t size)
{
	size_t bytes;
	struct pool_link *link =
		size_with_link(count ? count : 1, size, &bytes) ? calloc(1, bytes) : NULL;

	if (!link)
		pool_fail_no_memory(pool);
	return add(pool, link);
}

static __attribute__((noinline)) void *grow(struct pool *pool, void *items, size_t *capacity,
					    size_t wanted, size_t size)
{
	const size_t doubled = *capacity ? *capacity * 2 : 8;
	const size_t grown = wanted > doubled ? wanted : doubled;
	size_t bytes;
	struct pool_link *link = size_with_link(grown, size, &bytes)
					 ? realloc(items ? link_of(items) : NULL, bytes)
					 : NULL;

	if (!link)
		return NULL;

	char *moved = items ? join_ring(link) : add(pool, link);

	memset(moved + *capacity * size, 0, (grown - *capacity) * size);
	*capacity = grown;
	return moved;
}

void *pool_try_reserve(struct pool *pool, void *items, size_t *capacity, size_t wanted, size_t size)
{
	return items && wanted <= *capacity ? items : grow(pool, items, capacity, wanted, size);
}

void *pool_reserve(struct pool *pool, void *items, size_t *capacity, size_t wanted, size_t size)
{
	void *reserved = pool_try_reserve(pool, items, capacity, wanted, size);

	if (!reserved)
		pool_fail_no_memory(pool);
	return reserved;
}

char *pool_copy(struct pool *pool, const void *bytes, size_t size)
{
	return memcpy(pool_allocate(pool, size + 1, 1), bytes, size);
}

char *pool_format(struct pool *pool, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	const int length = vsnprintf(NULL, 0, format, arguments);
	va_end(arguments);
	if (length < 0)
		pool_fail_no_memory(pool);

	char *text = pool_allocate(pool, (size_t)length + 1, 1);

	va_start(arguments, format);
	vsnprintf(text, (size_t)length + 1, format, arguments);
	va_end(arguments);
	return text;
}

void pool_set_cleanup(void *memory, void (*cleanup)(void *memory))
{
	link_of(memory)->cleanup = cleanup;
}

void pool_free(void *memory)
{
	if (!memory)
		return;
	leave_ring(link_of(memory));
	destroy(link_of(memory));
}

void pool_detach(struct pool *pool)
{
	leave_ring(&pool->ring);
	pool_init(pool, pool->trap);
}

void pool_free_group(void *member)
{
	if (!member)
		return;
	destroy_others(link_of(member));
	destroy(link_of(member));
}
