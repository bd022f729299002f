/* Single-steps the calling thread on x86_64: SIGTRAP arrives after every instruction. */
#ifndef SAFETY_X86_64_STEP_H
#define SAFETY_X86_64_STEP_H

#include "safety/check.h"

#include <ucontext.h>

enum { TRAP_FLAG = 0x100 };

static void (*on_step)(void);

UNTRACED static void trapped(int signal, siginfo_t *info, void *context)
{
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;

	(void)signal, (void)info;
	/* The system call may block SIGTRAP, and a trap is fatal then. */
	if (!memcmp((void *)registers[REG_RIP], "\x0f\x05", 2))
		registers[REG_EFL] &= ~TRAP_FLAG;
	on_step();
}

UNTRACED __attribute__((noinline)) static void step_through(long (*function)(long),
							    void (*each)(void))
{
	const struct sigaction action = { .sa_sigaction = trapped, .sa_flags = SA_SIGINFO };

	/* A frame pointer keeps the unwind information true while the flags are on the stack. */
	__asm__ volatile("" : : "r"(__builtin_frame_address(0)));
	on_step = each;
	CHECK(!sigaction(SIGTRAP, &action, NULL));
	__builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() | TRAP_FLAG);

	const long result = function(1);

	__builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() & ~TRAP_FLAG);
	CHECK(result == 2);
}

#endif
