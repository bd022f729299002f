#include "cli/attach/linux/cpu.h"

#include "cli/attach/linux/proc.h"
#include "cli/attach/linux/register_set.h"

#include <cpuid.h>
#include <errno.h>
#include <signal.h>
#include <stddef.h>
#include <sys/syscall.h>

/* What the kernel leaves in rax for a call that it will restart. No program sees these. */
enum { RESTART_SYS = -512, RESTART_NO_INTR = -513, RESTART_NO_HAND = -514, RESTART_BLOCK = -516 };

enum { SYSCALL_SIZE = 2, USER_CODE_SEGMENT = 0x33, DIRECTION_FLAG = 1 << 10 };

/* The kernel's rt_sigframe, less the siginfo_t that ends it and that nothing reads back. */
struct signal_frame {
	uint64_t return_address;
	uint64_t flags;
	uint64_t link;
	stack_t signal_stack;
	struct sigcontext context;
	uint64_t signal_mask;
};

enum { FRAME_HAS_XSAVE = 1, FRAME_HAS_SS = 2, FRAME_RESTORES_SS = 4, FRAME_FLAGS = 7 };

/* In an XSAVE area: where a frame describes it, which parts are in use, and where those begin. */
enum { XSAVE_DESCRIPTION = 464, XSAVE_IN_USE = 512, XSAVE_PARTS = 576, XSAVE_ALIGNMENT = 64 };

struct xsave_description {
	uint32_t magic;
	uint32_t size_with_end_mark;
	uint64_t parts;
	uint32_t size;
	uint32_t unused[7];
};

enum { XSAVE_MAGIC = 0x46505853, XSAVE_END_MARK = 0x46505845, XSAVE_X87_AND_SSE = 3 };

static const uint8_t return_code[] = {
	0x48, 0x89,
	0xc7, /* mov %rax, %rdi */
	0xb8, SYS_rt_sigreturn,
	0,    0,
	0,          /* mov $SYS_rt_sigreturn, %eax */
	0x0f, 0x05, /* syscall */
};

const struct luge_span cpu_return_code = { return_code, sizeof return_code };
const size_t cpu_red_zone = 128;

uint64_t cpu_pc(const cpu_registers *registers)
{
	return registers->rip;
}

uint64_t cpu_sp(const cpu_registers *registers)
{
	return registers->rsp;
}

uint64_t cpu_thread_pointer(pid_t tid, const cpu_registers *registers)
{
	(void)tid;
	return registers->fs_base;
}

bool cpu_has_shadow_stack(pid_t tid)
{
	return strstr(proc_status(tid, "x86_Thread_features"), "shstk");
}

bool cpu_read_vectors(pid_t tid, struct cpu_vectors *vectors)
{
	vectors->set = NT_X86_XSTATE;
	vectors->size = register_set_read(tid, vectors->set, vectors->bytes, sizeof vectors->bytes);
	if (!vectors->size) {
		vectors->set = NT_PRFPREG;
		vectors->size = register_set_read(tid, vectors->set, vectors->bytes, XSAVE_IN_USE);
	}
	return vectors->size && vectors->size < sizeof vectors->bytes;
}

/* orig_rax is -1 unless the thread entered the kernel by a system call. */
long cpu_failed_call(pid_t tid, const cpu_registers *registers)
{
	(void)tid;
	return (long)registers->rax == -EINTR ? (long)registers->orig_rax : -1;
}

/* The kernel itself turns this into EINTR if it runs a handler, and otherwise restarts the call. */
void cpu_retry_call(pid_t tid, cpu_registers *registers)
{
	registers->rax = (uint64_t)RESTART_NO_HAND;
	register_set_write(tid, NT_PRSTATUS, registers, sizeof *registers);
}

/* Afterwards orig_rax is the number of the call to go on with, or -1. */
struct system_call cpu_rewind(pid_t tid, cpu_registers *registers)
{
	const long result = (long)registers->rax;

	(void)tid;
	if ((long)registers->orig_rax < 0 ||
	    (result != RESTART_SYS && result != RESTART_NO_INTR && result != RESTART_NO_HAND &&
	     result != RESTART_BLOCK)) {
		registers->orig_rax = UINT64_MAX;
		return (struct system_call){ .number = -1 };
	}
	registers->rip -= SYSCALL_SIZE;
	registers->rax = result == RESTART_BLOCK ? SYS_restart_syscall : registers->orig_rax;
	return (struct system_call){ (long)registers->orig_rax,
				     { registers->rdi, registers->rsi, registers->rdx,
				       registers->r10, registers->r8, registers->r9 } };
}

void cpu_repeat_call(cpu_registers *registers)
{
	registers->rax = registers->orig_rax;
}

/* ptrace gives room for every part that the CPU has. The kernel takes no frame that is larger than
 * this thread's own, which lacks AMX unless the thread has used it. */
static struct xsave_description describe_xsave(const uint8_t *area)
{
	enum { XSAVE_LEAF = 0xd };
	struct xsave_description description = { .magic = XSAVE_MAGIC, .size = XSAVE_PARTS };

	memcpy(&description.parts, area + XSAVE_IN_USE, sizeof description.parts);
	description.parts |= XSAVE_X87_AND_SSE;
	for (unsigned part = 2; part < 64; part++) {
		unsigned size = 0;
		unsigned offset = 0;
		unsigned unused;

		if (description.parts >> part & 1)
			__get_cpuid_count(XSAVE_LEAF, part, &size, &offset, &unused, &unused);
		if (offset + size > description.size)
			description.size = offset + size;
	}
	description.size_with_end_mark = description.size + sizeof(uint32_t);
	return description;
}

/* rt_sigreturn makes the kernel forget what restart_syscall would go on with, so the frame has the
 * call itself made again. */
static struct sigcontext context_of(const cpu_registers *from)
{
	return (struct sigcontext){
		.r8 = from->r8,
		.r9 = from->r9,
		.r10 = from->r10,
		.r11 = from->r11,
		.r12 = from->r12,
		.r13 = from->r13,
		.r14 = from->r14,
		.r15 = from->r15,
		.rdi = from->rdi,
		.rsi = from->rsi,
		.rbp = from->rbp,
		.rbx = from->rbx,
		.rdx = from->rdx,
		.rax = (long)from->orig_rax < 0 ? from->rax : from->orig_rax,
		.rcx = from->rcx,
		.rsp = from->rsp,
		.rip = from->rip,
		.eflags = from->eflags,
		.cs = (unsigned short)from->cs,
		.__pad0 = (unsigned short)from->ss,
	};
}

void cpu_make_frame(struct cpu_frame *frame, uint64_t top, const cpu_registers *registers,
		    const struct cpu_vectors *vectors, uint64_t signal_mask,
		    uint64_t return_address)
{
	const uint32_t end_mark = XSAVE_END_MARK;
	const struct xsave_description description =
		vectors->set == NT_X86_XSTATE ? describe_xsave(vectors->bytes)
					      : (struct xsave_description){ .size = XSAVE_IN_USE };
	const uint64_t area =
		(top - description.size - sizeof end_mark) & -(uint64_t)XSAVE_ALIGNMENT;
	struct signal_frame head = {
		.return_address = return_address,
		.flags = FRAME_HAS_SS | FRAME_RESTORES_SS |
			 (description.magic ? FRAME_HAS_XSAVE : 0),
		/* The kernel ignores a signal stack that makes no sense, and so keeps the thread's.
		 */
		.signal_stack.ss_flags = SS_ONSTACK | SS_DISABLE,
		.context = context_of(registers),
		.signal_mask = signal_mask,
	};

	head.context.fpstate = (void *)area;
	/* A function begins with its return address 8 bytes below a multiple of 16. */
	frame->start = ((area - sizeof head) & -(uint64_t)16) - sizeof return_address;
	frame->size = top - frame->start;

	uint8_t *copy = frame->bytes + (area - frame->start);

	memset(frame->bytes, 0, frame->size);
	memcpy(frame->bytes, &head, sizeof head);
	memcpy(copy, vectors->bytes, description.size);
	memcpy(copy + XSAVE_DESCRIPTION, &description, sizeof description);
	memcpy(copy + description.size, &end_mark, sizeof end_mark);
}

/* The kernel puts the vector registers just above the frame. */
bool cpu_is_signal_frame(const uint8_t bytes[CPU_FRAME_HEAD], uint64_t address,
			 uint64_t *signal_mask)
{
	struct signal_frame frame;
	uint64_t area;

	memcpy(&area, bytes + offsetof(struct signal_frame, context.fpstate), sizeof area);
	if (area - address - sizeof frame > sizeof(siginfo_t) + XSAVE_ALIGNMENT)
		return false;
	memcpy(&frame, bytes, sizeof frame);
	*signal_mask = frame.signal_mask;
	return frame.flags <= FRAME_FLAGS && !frame.link && frame.context.cs == USER_CODE_SEGMENT;
}

void cpu_set_call(cpu_registers *registers, uint64_t function,
		  const uint64_t arguments[CPU_ARGUMENTS], uint64_t frame, uint64_t return_address)
{
	(void)return_address; /* the frame begins with it */
	registers->rip = function;
	registers->rsp = frame;
	registers->rdi = arguments[0];
	registers->rsi = arguments[1];
	registers->rdx = arguments[2];
	registers->rcx = arguments[3];
	registers->r8 = arguments[4];
	registers->r9 = arguments[5];
	registers->rax = 0; /* no arguments in vector registers */
	registers->orig_rax = UINT64_MAX;
	registers->eflags &= ~(uint64_t)DIRECTION_FLAG;
}

bool cpu_has_returned(const cpu_registers *registers, uint64_t frame, uint64_t return_address,
		      uint64_t *result)
{
	*result = registers->rdi;
	return registers->rip == return_address + sizeof return_code &&
	       registers->rsp == frame + sizeof return_address;
}

bool cpu_put_off_return(pid_t tid, cpu_registers *registers, uint64_t return_address)
{
	registers->rip = return_address;
	registers->orig_rax = SYS_getpid;
	return register_set_write(tid, NT_PRSTATUS, registers, sizeof *registers);
}
