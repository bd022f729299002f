/* Replaces malloc with a traced, locked bump allocator, so that a new thread's first event comes
 * with the lock held. With -DMANY_KEYS it takes so many thread keys before tracing starts that
 * glibc would allocate for one more. Build with -fno-builtin. */
#include "scenario.h"

#include <luge.h>
#include <stdatomic.h>

enum { HEADER = 16 };

static _Alignas(HEADER) char arena[16 << 20];
static size_t used;
static atomic_flag lock = ATOMIC_FLAG_INIT;
static _Thread_local volatile int inside;

TRACED void *carve(size_t size)
{
	const size_t total = HEADER + ((size + HEADER - 1) & -(size_t)HEADER);
	char *block = arena + used;

	if (size > sizeof arena || total > sizeof arena - used)
		return NULL;
	used += total;
	memcpy(block, &size, sizeof size);
	return block + HEADER;
}

UNTRACED static void take_lock(void)
{
	while (atomic_flag_test_and_set(&lock))
		continue;
}

UNTRACED static void drop_lock(void)
{
	atomic_flag_clear(&lock);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved names */
UNTRACED void *malloc(size_t size)
{
	if (inside++) {
		(void)!write(2, "malloc was re-entered\n", 22);
		_exit(1);
	}
	/* On first use, as jemalloc does. */
	if (!used)
		pthread_atfork(take_lock, drop_lock, drop_lock);
	take_lock();

	void *block = carve(size);

	drop_lock();
	inside--;
	return block;
}

TRACED void free(void *block)
{
	(void)block;
	KEEP();
}

TRACED void *calloc(size_t count, size_t size)
{
	size_t total;

	return __builtin_mul_overflow(count, size, &total) ? NULL : malloc(total);
}

TRACED void *realloc(void *old, size_t size)
{
	void *block = malloc(size);
	size_t had;

	if (old && block) {
		memcpy(&had, (char *)old - HEADER, sizeof had);
		memcpy(block, old, had < size ? had : size);
	}
	return block;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

TRACED long allocate(long x)
{
	void *block = malloc(32);

	CHECK(block);
	free(block);
	return x + 1;
}

#ifdef MANY_KEYS
UNTRACED static void take_keys(void)
{
	pthread_key_t key;

	for (int i = 0; i < 40; i++)
		pthread_key_create(&key, NULL);
}

__attribute__((used, section(".preinit_array"))) static void (*const early)(void) = take_keys;
#endif

UNTRACED static void *worker(void *unused)
{
	free(malloc(1));
	call(allocate, MANY / 2);
	return unused;
}

SCENARIO(allocations)
{
	worker(NULL);
	join(spawn(worker, NULL));
	EXPECT(allocate, MANY);
}

#ifdef WITH_DEMANGLER
TRACED long mangled(long x) __asm__("_Z7mangledl");
LEAF(mangled)

static atomic_bool has_matched;

UNTRACED static void *match_names(void *unused)
{
	for (int i = 0; i < 1000; i++)
		CHECK(luge_patch("mangled(*") == 1);
	has_matched = true;
	return unused;
}

/* Names are matched under the runtime's lock, and fork takes both that and the allocator's. */
SCENARIO(fork_while_names_are_matched)
{
	const pthread_t thread = spawn(match_names, NULL);

	while (!has_matched) {
		const pid_t child = fork();

		if (!child)
			_exit(0);
		CHECK(!wait_for(child));
	}
	join(thread);
	call(mangled, 1);
}
#endif
