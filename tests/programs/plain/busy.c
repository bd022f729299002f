/* busy [signals | held | loads LIBRARY]: threads check tiny functions until the input ends. */
#include "safety/check.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>

static atomic_bool is_done;
static atomic_bool is_held;
static long *guarded;

LEAF(step)

TRACED long mix(long turn)
{
	return turn % 3 ? step(turn) : step(turn - 1) + 1;
}

/* On x86_64 the load is the second instruction, so it lies within the entry's jump. */
long load_second(const long *from);

#ifdef __x86_64__
__asm__(".type load_second, @function\n"
	"load_second: .cfi_startproc; xor %eax, %eax; add (%rdi), %rax; inc %rax; ret\n"
	".cfi_endproc; .size load_second, . - load_second; .nops 8");
#else
TRACED long load_second(const long *from)
{
	return *from + 1;
}
#endif

static void *work(void *library)
{
	while (!is_done) {
		void *handle = library ? dlopen(library, RTLD_NOW) : NULL;

		free(malloc(100));
		call(mix, 1000);
		CHECK(handle || !library);
		if (handle)
			call(*(long (**)(long))dlsym(handle, "plugin_entry"), 100);
		CHECK(!handle || !dlclose(handle));
	}
	return NULL;
}

static void on_timer(int signal)
{
	(void)signal;
	call(mix, 1000);
}

static void on_fault(int signal)
{
	(void)signal;
	is_held = true;
	while (!is_done)
		usleep(1000);
	mprotect(guarded, 1, PROT_READ);
}

static void *fault(void *unused)
{
	CHECK(load_second(guarded) == 1);
	return unused;
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	pthread_t threads[3];
	char byte;

	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	guarded = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	signal(SIGSEGV, strcmp(mode, "held") ? SIG_DFL : on_fault);
	signal(SIGPROF, on_timer);
	threads[0] = spawn(work, NULL);
	threads[1] = spawn(work, argc > 2 ? argv[2] : NULL);
	threads[2] = spawn(strcmp(mode, "held") ? work : fault, NULL);
	while (!strcmp(mode, "held") && !is_held)
		usleep(1000);
	if (!strcmp(mode, "signals"))
		setitimer(ITIMER_PROF, &(struct itimerval){ { 0, 1000 }, { 0, 1000 } }, NULL);
	dprintf(1, "ready %d\n", getpid());
	CHECK(!read(0, &byte, 1));
	is_done = true;
	for (int i = 0; i < 3; i++)
		join(threads[i]);
	return 0;
}
