#include "reader/calls/stack_copy.h"

static size_t map_size(const struct hash_map *map)
{
	return map->slots ? (map->mask + 1) * sizeof *map->slots : 0;
}

size_t stack_copy_size(const struct stack *stack)
{
	const struct calls *calls = &stack->calls;
	const struct suspended *suspended = &stack->suspended;

	return sizeof *stack + stack->capacity * sizeof *stack->frames +
	       calls->capacity * sizeof *calls->stack + calls->left_capacity * sizeof *calls->left +
	       suspended->capacity * sizeof *suspended->slots + map_size(&calls->left_by_serial) +
	       map_size(&suspended->by_exit) + map_size(&suspended->by_position) +
	       map_size(&stack->stray_ids);
}

static void *copy_of(struct pool *pool, const void *items, size_t size)
{
	return items ? pool_copy(pool, items, size) : NULL;
}

static void detach_map(struct hash_map *map, struct pool *pool)
{
	map->slots = copy_of(pool, map->slots, map_size(map));
}

void stack_detach(struct stack *copy, struct pool *pool)
{
	struct calls *calls = &copy->calls;
	struct suspended *suspended = &copy->suspended;

	copy->frames = copy_of(pool, copy->frames, copy->capacity * sizeof *copy->frames);
	calls->pool = pool;
	calls->stack = copy_of(pool, calls->stack, calls->capacity * sizeof *calls->stack);
	calls->left = copy_of(pool, calls->left, calls->left_capacity * sizeof *calls->left);
	suspended->calls = calls;
	suspended->slots =
		copy_of(pool, suspended->slots, suspended->capacity * sizeof *suspended->slots);
	detach_map(&calls->left_by_serial, pool);
	detach_map(&suspended->by_exit, pool);
	detach_map(&suspended->by_position, pool);
	detach_map(&copy->stray_ids, pool);
}
