/* Fills its registers and its red zone, waits or spins, and checks them.
 * It needs AVX. */
#include "safety/scenario.h"

#include <fcntl.h>
#include <stddef.h>
#include <sys/mman.h>

struct state {
	uint8_t vectors[16][32];
	uint8_t red_zone[128];
	uint64_t general[13];
	uint64_t flags;
	uint32_t vector_control;
};

_Static_assert(offsetof(struct state, general) == 640, "as the assembly has it");

struct state before;
struct state after;
const volatile char *go_on;

void hold_spinning(void);
void hold_waiting(void);

/* Only rcx and r11 are left out, which a system call spoils. The loop changes no flag. */
/* clang-format off */
__asm__(".macro each_register operation, state\n"
	".set at, 0\n"
	".irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n"
	"\\operation vmovdqu, \\state+at(%rip), %ymm\\number\n"
	".set at, at + 32\n"
	".endr\n"
	".set at, 640\n"
	".irp name, rax, rdi, rsi, rdx, rbx, rbp, r8, r9, r10, r12, r13, r14, r15\n"
	"\\operation mov, \\state+at(%rip), %\\name\n"
	".set at, at + 8\n"
	".endr\n"
	".endm\n"
	".macro load move, memory, register\n"
	"\\move \\memory, \\register\n"
	".endm\n"
	".macro store move, memory, register\n"
	"\\move \\register, \\memory\n"
	".endm\n"
	".macro begin_hold\n"
	".irp name, rbx, rbp, r12, r13, r14, r15\n"
	"push %\\name\n"
	".endr\n"
	"ldmxcsr before+752(%rip)\n"
	"std; stc; pushf; popq before+744(%rip)\n"
	".set at, 0\n"
	".rept 16\n"
	"mov before+512+at(%rip), %rcx; mov %rcx, at-128(%rsp)\n"
	".set at, at + 8\n"
	".endr\n"
	"each_register load, before\n"
	".endm\n"
	".text\n"
	"hold_spinning: begin_hold\n"
	"1: mov go_on(%rip), %rcx; movzbl (%rcx), %ecx; jrcxz 1b\n"
	"jmp 2f\n"
	"hold_waiting: begin_hold\n"
	"syscall\n"
	"2: each_register store, after\n"
	".set at, 0\n"
	".rept 16\n"
	"mov at-128(%rsp), %rcx; mov %rcx, after+512+at(%rip)\n"
	".set at, at + 8\n"
	".endr\n"
	"pushf; popq after+744(%rip); cld\n"
	"stmxcsr after+752(%rip)\n"
	".irp name, r15, r14, r13, r12, rbp, rbx\n"
	"pop %\\name\n"
	".endr\n"
	"ret\n");
/* clang-format on */

HELPER void fill(void)
{
	enum { MASK_ALL_AND_ROUND_DOWN = 0x3f80 };

	for (size_t i = 0; i < offsetof(struct state, flags); i++)
		((uint8_t *)&before)[i] = (uint8_t)(1 + i % 251);
	before.vector_control = MASK_ALL_AND_ROUND_DOWN;
}

/* It has a signal stack, and a blocked signal that is pending. */
HELPER void hold_and_check(void (*hold)(void))
{
	static char room[1 << 16];
	stack_t stack = { .ss_sp = room, .ss_size = sizeof room };
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGUSR2);
	CHECK(!sigaltstack(&stack, NULL) && !sigprocmask(SIG_SETMASK, &signals, NULL));
	raise(SIGUSR2);
	dprintf(1, "%d\n", getpid());
	errno = EXDEV;
	hold();
	CHECK(errno == EXDEV || getenv("ERRNO_MAY_CHANGE"));
	CHECK(!sigaltstack(NULL, &stack) && stack.ss_sp == room && !stack.ss_flags);
	CHECK(!sigpending(&signals) && sigismember(&signals, SIGUSR2));
	CHECK(!sigprocmask(SIG_BLOCK, NULL, &signals));
	for (int signal = 1; signal < SIGRTMAX; signal++)
		CHECK((sigismember(&signals, signal) == 1) == (signal == SIGUSR2));
}

HELPER void compare(void)
{
	CHECK(!memcmp(before.vectors, after.vectors, sizeof before.vectors));
	CHECK(!memcmp(before.red_zone, after.red_zone, sizeof before.red_zone));
	CHECK(!memcmp(before.general, after.general, sizeof before.general));
	CHECK(before.flags == after.flags && before.vector_control == after.vector_control);
}

/* Until the first byte of the file "go" is no longer 0. */
SCENARIO(spinning)
{
	go_on = mmap(NULL, 1, PROT_READ, MAP_SHARED, open("go", O_RDONLY), 0);
	CHECK(go_on != MAP_FAILED);
	fill();
	hold_and_check(hold_spinning);
	compare();
}

/* In read(0, &byte, 1). */
SCENARIO(waiting)
{
	static char byte;

	fill();
	memcpy(before.general, (uint64_t[]){ 0, 0, (uintptr_t)&byte, 1 }, 4 * sizeof(uint64_t));
	hold_and_check(hold_waiting);
	before.general[0] = 1;
	compare();
}
