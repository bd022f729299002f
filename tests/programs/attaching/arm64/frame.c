/* The signal frames of cli/attach, against those of the kernel or of qemu. This needs no ptrace. */
#include "cli/attach/linux/cpu.h"
#include "safety/scenario.h"

#include <elf.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>

enum { SET_SVE = 0x405, SVE_HEADER = 16, ROUND_DOWN = 2 << 22, ONLY_SIGUSR2 = 1 << (SIGUSR2 - 1) };

static struct cpu_vectors vectors;
static const uint8_t *expected_first_vector;
static size_t scalable_size;

/* NOLINTNEXTLINE(readability-function-size): its parameters are the registers to be checked */
HELPER void resume(long x0, long x1, long x2, long x3, long x4, long x5, long x6, long x7,
		   double d0)
{
	uint8_t z9[64];
	uint64_t control;
	sigset_t blocked;

	if (scalable_size)
		__asm__ volatile(".arch_extension sve\nstr z9, [%0]" : : "r"(z9) : "memory");
	__asm__ volatile("mrs %0, fpcr" : "=r"(control));
	CHECK(x0 == 100 && x1 == 101 && x2 == 102 && x3 == 103);
	CHECK(x4 == 104 && x5 == 105 && x6 == 106 && x7 == 107);
	CHECK(!memcmp((const uint8_t *)&d0, expected_first_vector, sizeof d0) &&
	      control == ROUND_DOWN);
	CHECK(!memcmp(z9, expected_first_vector + 9 * scalable_size, scalable_size));
	CHECK(!sigprocmask(SIG_BLOCK, NULL, &blocked) && sigismember(&blocked, SIGUSR2));
	dprintf(1, "checked\n");
	_exit(0);
}

/* `status_at` is where ptrace would put the status word, which the control word follows. */
HELPER void return_through_frame(size_t first_at, size_t status_at)
{
	static _Alignas(16) uint8_t stack[1 << 17];
	static struct cpu_frame frame;
	const uint32_t status_and_control[] = { 0, ROUND_DOWN };
	const uint64_t top = (uintptr_t)stack + sizeof stack;
	cpu_registers registers = { .pc = (uintptr_t)resume, .sp = top };
	char *code = mmap(NULL, cpu_return_code.size, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(code != MAP_FAILED);
	memcpy(code, cpu_return_code.bytes, cpu_return_code.size);
	CHECK(!mprotect(code, cpu_return_code.size, PROT_READ | PROT_EXEC));
	__builtin___clear_cache(code, code + cpu_return_code.size);
	for (unsigned i = 0; i < 8; i++)
		registers.regs[i] = 100 + i;
	for (size_t at = first_at; at < status_at; at++)
		vectors.bytes[at] = (uint8_t)(at % 251);
	memcpy(vectors.bytes + status_at, status_and_control, sizeof status_and_control);
	expected_first_vector = vectors.bytes + first_at;
	cpu_make_frame(&frame, top, &registers, &vectors, ONLY_SIGUSR2, (uintptr_t)code);
	memcpy((void *)frame.start, frame.bytes, frame.size);
	__asm__ volatile("mov sp, %0\nret %1" : : "r"(frame.start), "r"(code) : "memory");
}

SCENARIO(plain)
{
	vectors.set = NT_PRFPREG;
	return_through_frame(0, sizeof(((struct user_fpsimd_struct *)0)->vregs));
}

SCENARIO(scalable)
{
	if (!(getauxval(AT_HWCAP) & HWCAP_SVE))
		_exit(77);
	scalable_size = (size_t)prctl(PR_SVE_SET_VL, 64) & PR_SVE_VL_LEN_MASK;
	vectors.set = SET_SVE;
	vectors.bytes[8] = (uint8_t)scalable_size;
	return_through_frame(SVE_HEADER,
			     SVE_HEADER +
				     ((32 * scalable_size + 17 * scalable_size / 8 + 15) & ~15UL));
}

HELPER void look_at_own_frame(int signal, siginfo_t *frame, void *context)
{
	const uint8_t *bytes = (const uint8_t *)frame;
	uint64_t mask;

	(void)signal, (void)context;
	CHECK(!cpu_is_signal_frame(bytes + 16, (uintptr_t)bytes + 16, &mask));
	CHECK(cpu_is_signal_frame(bytes, (uintptr_t)bytes, &mask) && mask == ONLY_SIGUSR2);
	dprintf(1, "checked\n");
}

SCENARIO(recognised)
{
	const struct sigaction action = { .sa_sigaction = look_at_own_frame,
					  .sa_flags = SA_SIGINFO };
	sigset_t blocked;

	sigemptyset(&blocked);
	sigaddset(&blocked, SIGUSR2);
	CHECK(!sigaction(SIGUSR1, &action, NULL) && !sigprocmask(SIG_SETMASK, &blocked, NULL));
	raise(SIGUSR1);
}
