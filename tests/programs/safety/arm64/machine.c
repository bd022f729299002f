#include "safety/machine.h"
#include "safety/check.h"

#include <sys/auxv.h>

enum { GENERAL = 30, VECTORS = 32, PREDICATES = 16, LONGEST_VECTOR = 256 };

/* probe.S knows this layout. Vectors and predicates are packed at their real length. */
struct state {
	uint64_t general[GENERAL];
	uint64_t flags;
	uint64_t float_status;
	unsigned char vectors[VECTORS * LONGEST_VECTOR];
	unsigned char predicates[PREDICATES * LONGEST_VECTOR / 8];
};

_Alignas(16) struct state state_before, state_after;
uint64_t state_has_sve;

/* The call itself would need a register, so probe() calls one of two functions by name. */
void probe(bool tail);
__attribute__((weak)) void probed_tail(void);
void clobber_sve(void);

UNTRACED void machine_prepare(bool wide)
{
	state_has_sve = wide && getauxval(AT_HWCAP) & HWCAP_SVE;
	for (unsigned i = 0; i < GENERAL; i++)
		state_before.general[i] = 0x0101010101010101 * (i + 0x41);
	for (unsigned i = 0; i < sizeof state_before.vectors; i++)
		state_before.vectors[i] = (unsigned char)(i % 251 + 1);
	for (unsigned i = 0; i < sizeof state_before.predicates; i++)
		state_before.predicates[i] = (unsigned char)(i % 241 + 1);
	state_after = state_before; /* for what lies past the real length */
}

UNTRACED void machine_probe(void (*function)(void), unsigned round)
{
	state_before.flags = round * 0x9e3779b1u & 0xf0000000;
	probe(function == probed_tail);
	for (unsigned i = 0; i < GENERAL; i++) {
		if (state_before.general[i] != state_after.general[i]) {
			dprintf(2, "x%u changed in round %u\n", i, round);
			_exit(1);
		}
	}
	CHECK(state_before.flags == state_after.flags);
	CHECK(state_before.float_status == state_after.float_status);
	CHECK(!memcmp(state_before.vectors, state_after.vectors, sizeof state_before.vectors));
	CHECK(!memcmp(state_before.predicates, state_after.predicates,
		      sizeof state_before.predicates));
}

UNTRACED void machine_clobber(void)
{
	static volatile double third = 1;

	third /= 3; /* inexact, which fpsr remembers */
	if (state_has_sve)
		clobber_sve();
	/* The compiler brings back the low halves of v8-v15, which is all that the ABI asks. */
	__asm__ volatile(".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,"
			 "25,26,27,28,29,30,31\nmovi v\\n\\().16b, #0x5a\n.endr\n"
			 ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18\n"
			 "mov x\\n, #0x5a00\n.endr\ncmp x0, x1"
			 :
			 :
			 : "x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7", "x8", "x9", "x10", "x11",
			   "x12", "x13", "x14", "x15", "x16", "x17", "x18", "cc", "v8", "v9", "v10",
			   "v11", "v12", "v13", "v14", "v15");
}
