/* Fibers take turns. Each runs ROUNDS tasks, which work and then wait.
 *
 * Usage: fibers COUNT STACK_SIZE WORD...
 *   descending  each stack lies below the one before
 *   mixed       every other fiber has another outermost function
 *   traced      the scheduler switches in a traced function
 *   direct      fibers switch to one another
 *   hidden      they wait in untraced code
 *   buffer      a task has a large frame
 *   varying     and another size of it each time
 *   brief       every other fiber ends without waiting
 *   reuse       all of it happens twice, on the same stacks
 *   local       the stacks lie within the thread's own
 *   migrate     each round runs on another of two threads */
#include <alloca.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

#define TRACED __attribute__((noinline, disable_tail_calls))
#define UNTRACED __attribute__((noinline, disable_tail_calls, xray_never_instrument))

enum { ROUNDS = 3, BUFFER_SIZE = 9000, LARGEST_PAGE = 64 << 10, THREAD_STACK = 1 << 20 };

static struct {
	char **words;
	bool is_direct, is_hidden, has_buffer, varies, is_traced, migrates;
	size_t count;
	size_t current;
	ucontext_t *fibers;
	ucontext_t scheduler;
	char *stacks;
	pthread_t other;
	pthread_barrier_t turn;
	volatile int steps;
} run;

UNTRACED static bool has(const char *word)
{
	for (char **each = run.words; *each; each++)
		if (!strcmp(*each, word))
			return true;
	return false;
}

UNTRACED static void switch_away(void)
{
	ucontext_t *own = &run.fibers[run.current];
	const bool has_next = run.is_direct && run.current + 1 < run.count;

	run.current += has_next;
	swapcontext(own, has_next ? own + 1 : &run.scheduler);
}

TRACED void work(void)
{
	run.steps++;
}

TRACED void yield(void)
{
	switch_away();
}

TRACED void task(void)
{
	work();
	(run.is_hidden ? switch_away : yield)();
	work();
}

TRACED void buffered_task(void)
{
	char *buffer = alloca(run.varies ? (size_t)run.steps * 16 % BUFFER_SIZE : BUFFER_SIZE);

	__asm__ volatile("" : : "r"(buffer) : "memory");
	work();
	(run.is_hidden ? switch_away : yield)();
	work();
}

TRACED void fiber(void)
{
	for (int round = 0; round < ROUNDS; round++)
		(run.has_buffer ? buffered_task : task)();
}

TRACED void other_fiber(void)
{
	for (int round = 0; round < ROUNDS; round++)
		(run.has_buffer ? buffered_task : task)();
	run.steps++;
}

TRACED void brief_fiber(void)
{
	work();
	run.fibers[run.current].uc_stack.ss_size = 0;
}

TRACED void resume(void)
{
	swapcontext(&run.scheduler, &run.fibers[run.current]);
}

UNTRACED static void run_round(void)
{
	for (run.current = 0; run.current < run.count; run.current++) {
		if (!run.fibers[run.current].uc_stack.ss_size)
			continue;
		if (run.is_traced)
			resume();
		else
			swapcontext(&run.scheduler, &run.fibers[run.current]);
	}
}

/* `parity` is NULL in the thread that has the even rounds. */
TRACED void *schedule(void *parity)
{
	for (int round = 0; round <= ROUNDS; round++) {
		if (!run.migrates || round % 2 == (parity != NULL))
			run_round();
		if (run.migrates)
			pthread_barrier_wait(&run.turn);
	}
	return NULL;
}

UNTRACED static void make_fiber(size_t at, size_t size)
{
	void (*const unlike)(void) = has("mixed") ? other_fiber : fiber;
	void (*const odd)(void) = has("brief") ? brief_fiber : unlike;
	char *stack = run.stacks + size * (has("descending") ? run.count - 1 - at : at);
	ucontext_t *context = &run.fibers[at];

	getcontext(context);
	context->uc_stack = (stack_t){ .ss_sp = stack, .ss_size = size };
	context->uc_link = &run.scheduler;
	makecontext(context, at % 2 ? odd : fiber, 0);
}

/* Positions keep 32 bits of an address. This memory is at a known distance from the caller's stack
 * in those, wherever the system puts either. */
UNTRACED static char *map_below_stack(uint32_t distance, size_t size)
{
	char *room = mmap(NULL, (UINT64_C(1) << 32) + size, PROT_NONE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	char *start = room + ((uint32_t)((char *)__builtin_frame_address(0) - room - distance) &
			      ~(uint32_t)(LARGEST_PAGE - 1));

	if (room == MAP_FAILED || mprotect(start, size, PROT_READ | PROT_WRITE))
		abort();
	return start;
}

UNTRACED static void start_other_thread(void)
{
	pthread_attr_t attributes;

	pthread_attr_init(&attributes);
	pthread_attr_setstack(&attributes, map_below_stack(2U << 30, THREAD_STACK), THREAD_STACK);
	pthread_barrier_init(&run.turn, NULL, 2);
	pthread_create(&run.other, &attributes, schedule, &run);
}

TRACED int main(int argc, char **argv)
{
	if (argc < 3)
		return 2;
	run.words = argv + 3;
	run.count = strtoul(argv[1], NULL, 10);
	run.is_direct = has("direct");
	run.is_hidden = has("hidden");
	run.has_buffer = has("buffer");
	run.varies = has("varying");
	run.is_traced = has("traced");
	run.migrates = has("migrate");
	run.fibers = calloc(run.count, sizeof *run.fibers);

	const size_t size = strtoul(argv[2], NULL, 10);

	run.stacks = has("local") ? alloca(run.count * size)
				  : map_below_stack(1U << 30, run.count * size);
	if (run.migrates)
		start_other_thread();
	for (int again = has("reuse"); again >= 0; again--) {
		for (size_t at = 0; at < run.count; at++)
			make_fiber(at, size);
		schedule(NULL);
	}
	if (run.migrates)
		pthread_join(run.other, NULL);
	run.stacks = NULL;
	return 0;
}
