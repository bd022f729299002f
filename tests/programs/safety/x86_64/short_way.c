/* qemu reports the vectors' upper halves as always in use, so no sled takes the short way of
 * runtime/port/x86_64/preserve.S there. This hides that part of the state, and goes in directly. */
#include "safety/check.h"

enum { UPPER_HALVES = 4 };

extern uint32_t luge_saved_state;
extern uint8_t luge_knows_state_in_use;
extern uint8_t luge_ends_with_avx;
void luge_cpu_init(void);
void luge_cpu_call_at_boundary(long a, long b, long c, void (*callee)(long, long, long));

static long heard;

UNTRACED static void hear(long a, long b, long c)
{
	heard = 100 * a + 10 * b + c;
}

UNTRACED int main(void)
{
	luge_cpu_init();
	CHECK(luge_knows_state_in_use);
	luge_ends_with_avx = 0;
	luge_saved_state &= ~(uint32_t)UPPER_HALVES;
	luge_cpu_call_at_boundary(1, 2, 3, hear);
	CHECK(heard == 123);
	return 0;
}
