#include "safety/machine.h"
#include "safety/check.h"

#include <cpuid.h>

/* Offsets and component numbers of the XSAVE format. */
enum { CONTROL_WORD = 0, TAG_WORD = 4, MXCSR = 24, X87_STACK = 32, XMM = 160, IN_USE = 512 };
enum { SSE = 1, AVX = 2, OPMASK = 5, ZMM_LOW = 6, ZMM_HIGH = 7 };
enum { ARITHMETIC_FLAGS = 0x8d5, GENERAL = 15 };

/* probe.S knows this layout. */
struct state {
	uint64_t general[GENERAL];
	uint64_t flags;
	_Alignas(64) unsigned char extended[4096];
};

struct state state_before, state_after;
uint32_t state_mask;
void probe(void (*function)(void));

static const char *const general_names[GENERAL] = { "rax", "rcx", "rdx", "rbx", "rbp",
						    "rsi", "rdi", "r8",  "r9",  "r10",
						    "r11", "r12", "r13", "r14", "r15" };

struct part {
	const char *name;
	unsigned offset, size;
};

static struct part parts[16];
static unsigned part_count;

UNTRACED __attribute__((constructor)) static void find_features(void)
{
	unsigned features, unused;

	__cpuid(1, unused, unused, features, unused);
	if (!(features & bit_OSXSAVE))
		return;
	__asm__ volatile("xgetbv" : "=a"(state_mask) : "c"(0) : "edx");
	state_mask &= 0xe7;
}

UNTRACED static void add_part(const char *name, unsigned offset, unsigned size, bool fill)
{
	parts[part_count++] = (struct part){ name, offset, size };
	for (unsigned i = offset; fill && i < offset + size; i++)
		state_before.extended[i] = (unsigned char)(i % 251 + 1);
}

UNTRACED static void add_component(const char *name, unsigned component, bool fill)
{
	unsigned size, offset, unused;

	if (!(state_mask >> component & 1))
		return;
	__cpuid_count(0xd, component, size, offset, unused, unused);
	add_part(name, offset, size, fill);
	state_before.extended[IN_USE] |= fill << component;
}

UNTRACED void machine_prepare(bool wide)
{
	const uint16_t control_word = 0x37f;
	const uint32_t mxcsr = 0x1f80;

	memcpy(state_before.extended + CONTROL_WORD, &control_word, sizeof control_word);
	memcpy(state_before.extended + MXCSR, &mxcsr, sizeof mxcsr);
	if (wide) /* two values, as when a complex long double is returned */
		__asm__ volatile("fld1; fldpi; fxsave %0; fstp %%st(0); fstp %%st(0)"
				 : "+m"(state_before.extended)
				 :
				 : "st", "st(1)");
	state_before.extended[IN_USE] = 1 << SSE | wide;
	add_part("the x87 control, status or tag word", CONTROL_WORD, TAG_WORD + 1, false);
	add_part("mxcsr", MXCSR, 4, false);
	add_part("st0", X87_STACK, wide ? 10 : 0, false);
	add_part("st1", X87_STACK + 16, wide ? 10 : 0, false);
	add_part("xmm0-15", XMM, 256, true);
	add_component("the upper halves of ymm0-15", AVX, wide);
	add_component("k0-7", OPMASK, wide);
	add_component("the upper halves of zmm0-15", ZMM_LOW, wide);
	add_component("zmm16-31", ZMM_HIGH, wide);
	for (unsigned i = 0; i < GENERAL; i++)
		state_before.general[i] = 0x0101010101010101 * (i + 0x41);
}

UNTRACED static void require_same(const char *name, bool same, unsigned round)
{
	if (!same) {
		dprintf(2, "%s changed in round %u\n", name, round);
		_exit(1);
	}
}

UNTRACED void machine_probe(void (*function)(void), unsigned round)
{
	state_before.flags = round * 0x9e3779b1u >> 16 & ARITHMETIC_FLAGS;
	probe(function);
	for (unsigned i = 0; i < GENERAL; i++)
		require_same(general_names[i], state_before.general[i] == state_after.general[i],
			     round);
	for (const struct part *part = parts; part < parts + part_count; part++)
		require_same(part->name,
			     !memcmp(state_before.extended + part->offset,
				     state_after.extended + part->offset, part->size),
			     round);
	require_same("a flag", state_before.flags == (state_after.flags & ARITHMETIC_FLAGS), round);
}

UNTRACED void machine_clobber(void)
{
	static volatile double third = 1;
	long double sum;

	third /= 3; /* inexact, which mxcsr remembers */
	/* The ABI promises a function all eight x87 registers. */
	__asm__ volatile(".rept 8; fld1; .endr; .rept 7; faddp; .endr"
			 : "=t"(sum)
			 :
			 : "st(1)", "st(2)", "st(3)", "st(4)", "st(5)", "st(6)", "st(7)");
	CHECK(sum == 8);
	if (state_mask >> ZMM_HIGH & 1)
		__asm__ volatile(".irp n,0,1,7,15,16,17,23,31\n"
				 "vpternlogd $255, %zmm\\n, %zmm\\n, %zmm\\n\n.endr\n"
				 ".irp n,0,1,2,3,4,5,6,7\nkxnorw %k\\n, %k\\n, %k\\n\n.endr");
	if (state_mask >> AVX & 1)
		__asm__ volatile("vzeroupper");
	__asm__ volatile(".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"
			 "pcmpeqd %%xmm\\n, %%xmm\\n\n.endr\n"
			 ".irp r,rax,rcx,rdx,rsi,rdi,r8,r9,r10,r11\nmov $0x5a00, %%\\r\n.endr"
			 :
			 :
			 : "rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "cc",
			   "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8",
			   "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");
}
