/* Frames as large as small stacks, but no fibers: PROGRAM signals|huge|jump SEED. The first two
 * make random calls, and print the path of each. */
#include <alloca.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TRACED __attribute__((noinline, disable_tail_calls))
#define UNTRACED __attribute__((xray_never_instrument)) TRACED
#define KEEP(buffer) __asm__ volatile("" : : "r"(buffer) : "memory")

enum { FUNCTIONS = 4, DEEPEST = 6 };

static void (*functions[FUNCTIONS])(void);
static size_t frame_sizes[FUNCTIONS];
static unsigned seed;
static char path[256];
static int depth;
static bool may_raise;
static jmp_buf landing;

__attribute__((always_inline)) static inline void call_others(const char *name)
{
	const size_t size = strlen(path);

	snprintf(path + size, sizeof path - size, "%s%s", size ? ";" : "", name);
	puts(path);
	for (int left = ++depth < DEEPEST ? rand_r(&seed) % 3 + (depth < 3) : 0; left; left--) {
		if (may_raise && rand_r(&seed) % 30 == 0) {
			may_raise = false;
			raise(SIGUSR1);
			may_raise = true;
		}
		functions[rand_r(&seed) % FUNCTIONS]();
	}
	depth--;
	path[size] = '\0';
}

#define FUNCTION(number)                           \
	TRACED static void f##number(void)         \
	{                                          \
		KEEP(alloca(frame_sizes[number])); \
		call_others(__func__);             \
	}

FUNCTION(0)
FUNCTION(1)
FUNCTION(2)
FUNCTION(3)

UNTRACED static void on_signal(int number)
{
	(void)number;
	f0(); /* NOLINT(bugprone-signal-handler,cert-*): only raise() sends it */
}

TRACED static void outer(size_t frame_size)
{
	KEEP(alloca(frame_size));
	for (int i = 0; i < 100; i++)
		functions[rand_r(&seed) % FUNCTIONS]();
}

TRACED static void leaf(void)
{
	KEEP(path);
}

TRACED static void evaluate(bool fails)
{
	char buffer[8192];

	KEEP(buffer);
	if (fails)
		longjmp(landing, 1);
	leaf();
}

TRACED static void load(void)
{
	char buffer[4096];

	KEEP(buffer);
	evaluate(true);
}

UNTRACED int main(int argc, char **argv)
{
	static const size_t sizes[] = { 16, 256, 4096, 8192, 16384, 32768, 65536 };
	static char signal_stack[1 << 20];

	if (argc < 3)
		return 2;
	if (!strcmp(argv[1], "jump")) {
		if (!setjmp(landing))
			load();
		for (int i = 0; i < 10; i++)
			evaluate(false);
		return 0;
	}
	seed = (unsigned)atoi(argv[2]);
	memcpy((void *)functions, (const void *)(void (*[])(void)){ f0, f1, f2, f3 },
	       sizeof functions);
	for (int i = 0; i < FUNCTIONS; i++)
		frame_sizes[i] = sizes[rand_r(&seed) % (sizeof sizes / sizeof *sizes)];
	sigaltstack(&(stack_t){ .ss_sp = signal_stack, .ss_size = sizeof signal_stack }, NULL);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = on_signal, .sa_flags = SA_ONSTACK },
		  NULL);
	may_raise = !strcmp(argv[1], "signals");
	puts(strcpy(path, "outer"));
	outer(may_raise ? 16 : 5 << 20);
	return 0;
}
