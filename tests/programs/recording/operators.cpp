/* Every form of new and delete. Build with -fno-builtin, so that none is optimised away. */
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <luge.h>
#include <new>

#define TRACED extern "C" __attribute__((noinline, disable_tail_calls))

namespace
{
constexpr size_t SIZE = 1024;
constexpr std::align_val_t ALIGN{ 256 };
void *volatile kept;
volatile size_t too_much = SIZE_MAX / 4;
int handler_calls;

void give_up()
{
	handler_calls++;
	std::set_new_handler(nullptr);
}
} // namespace

/* The blocks are all made first, so that no address comes twice and hides a missed free. */
TRACED void every_form()
{
	using std::nothrow;
	void *const blocks[] = {
		operator new(SIZE),
		operator new[](SIZE),
		operator new(SIZE),
		operator new[](SIZE),
		operator new(SIZE, nothrow),
		operator new[](SIZE, nothrow),
		operator new(SIZE, ALIGN),
		operator new[](SIZE, ALIGN),
		operator new(SIZE, ALIGN),
		operator new[](SIZE, ALIGN),
		operator new(SIZE, ALIGN, nothrow),
		operator new[](SIZE, ALIGN, nothrow),
	};

	for (size_t i = 6; i < 12; i++)
		if (reinterpret_cast<uintptr_t>(blocks[i]) % static_cast<size_t>(ALIGN) != 0)
			abort();
	operator delete(blocks[0]);
	operator delete[](blocks[1]);
	operator delete(blocks[2], SIZE);
	operator delete[](blocks[3], SIZE);
	operator delete(blocks[4], nothrow);
	operator delete[](blocks[5], nothrow);
	operator delete(blocks[6], ALIGN);
	operator delete[](blocks[7], ALIGN);
	operator delete(blocks[8], SIZE, ALIGN);
	operator delete[](blocks[9], SIZE, ALIGN);
	operator delete(blocks[10], ALIGN, nothrow);
	operator delete[](blocks[11], ALIGN, nothrow);
}

TRACED void same_address()
{
	for (int i = 0; i < 10; i++) {
		free(kept = malloc(100));
		operator delete(kept = operator new(100));
	}
}

TRACED void fails()
{
	std::set_new_handler(give_up);
	try {
		kept = operator new[](too_much);
	} catch (const std::bad_alloc &) {
		printf("caught after %d\n", handler_calls);
	}
	if (operator new(too_much, std::nothrow) != nullptr)
		abort();
}

TRACED void leaks()
{
	for (int i = 0; i < 10; i++)
		kept = new char[1000];
}

/* With an argument, it records with those options, and only every_form(). */
int main(int argc, char **argv)
{
	if (argc > 1) {
		const bool has_started = luge_start(argv[1]) == 0;

		every_form();
		if (!has_started || luge_stop() != 0)
			return 1;
	}
	fails();
	every_form();
	same_address();
	leaks();
	return 0;
}
