/* Built with -fnon-call-exceptions: a fault in an instruction that has moved becomes an exception.
 */
#include "safety/check.h"

#include <sys/mman.h>

extern "C" {
TRACED long load(const long *from)
{
	return *from + 1;
}

/* The load is its first instruction, or nearly. */
TRACED long load_or_zero(const long *from)
{
	try {
		return *from + 1;
	} catch (int) {
		return 0;
	}
}
}

static void on_fault(int signal)
{
	throw signal;
}

int main()
{
	const auto *nowhere = static_cast<long *>(
		mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
	struct sigaction action = {};
	long caught = 0;

	action.sa_handler = on_fault;
	action.sa_flags = SA_NODEFER;
	CHECK(!sigaction(SIGSEGV, &action, nullptr));
	for (int i = 0; i < 100; i++) {
		try {
			CHECK(!load_or_zero(nowhere));
			caught += 1000 * load(nowhere);
		} catch (int) {
			caught++;
		}
	}
	CHECK(caught == 100);
	EXPECT(load_or_zero, 100);
	EXPECT_OPEN(load, 100, 0);
}
