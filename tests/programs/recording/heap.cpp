/* Known allocations. Build with -fno-builtin, so that none is optimised away. */
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <luge.h>
#include <malloc.h>
#include <pthread.h>

#define TRACED extern "C" __attribute__((noinline, disable_tail_calls))

namespace
{
void *volatile kept[8];
void (*volatile release)(void *) = free;
volatile size_t too_much = SIZE_MAX / 2;
} // namespace

TRACED void temporaries()
{
	for (int i = 0; i < 1000; i++)
		release(malloc(100));
}

TRACED void leaks()
{
	kept[0] = calloc(3, 1000);
	kept[1] = strdup("eleven long");
}

TRACED void grows()
{
	kept[2] = malloc(10);
	for (size_t size = 1000; size <= 4000; size *= 2) {
		void *grown = realloc(kept[2], size);

		kept[2] = grown;
	}
	if (realloc(kept[2], too_much) != nullptr)
		abort();
}

TRACED void aligned()
{
	void *first = nullptr;

	if (posix_memalign(&first, 64, 128) != 0)
		abort();

	void *second = aligned_alloc(64, 256);
	void *third = memalign(64, 512);

	free(first);
	free(second);
	free(third);
}

TRACED void objects()
{
	kept[3] = new char[700];
	delete[] static_cast<char *>(kept[3]);
}

TRACED void *hands_over(void *unused)
{
	kept[4] = malloc(50000);
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;
	void *(*const before)(size_t) = malloc;

	if (argc > 1 && luge_start(argv[1]) != 0)
		return 1;
	temporaries();
	leaks();
	grows();
	aligned();
	objects();
	pthread_create(&thread, nullptr, hands_over, nullptr);
	pthread_join(thread, nullptr);
	free(kept[4]);
	if (argc > 1 && luge_stop() != 0)
		return 1;

	void *(*volatile const after)(size_t) = malloc;

	return before == after ? 0 : 1;
}
