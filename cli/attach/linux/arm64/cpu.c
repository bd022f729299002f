/* Unlike x86_64's, this kernel prepares the restart of a system call before it stops the thread. So
 * a thread that will restart one is found at the svc, with its arguments in place, and no stopped
 * thread shows that it came from a system call. */
#include "cli/attach/linux/cpu.h"

#include "cli/attach/linux/proc.h"
#include "cli/attach/linux/register_set.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stddef.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SVC_0 0xd4000001U

enum { INSTRUCTION_SIZE = 4, CALL_NUMBER = 8, FRAME_POINTER = 29, LINK = 30 };
enum { BRANCH_TYPE_BITS = 3 << 10 };

/* Sets of registers that older headers lack. */
enum { SET_SVE = 0x405, SET_STREAMING_SVE = 0x40b, SET_ZA = 0x40c, SET_SHADOW_STACK = 0x410 };

/* How ptrace begins the first three. The registers follow, laid out as in a frame. */
struct scalable_header {
	uint32_t size, most_size;
	uint16_t vector_size, most_vector_size, flags, unused;
};

enum { SCALABLE_IS_LIVE = 1, VECTORS = 32, PREDICATES = 17, LARGEST_VECTOR_IN_FRAME = 64 };

/* A frame ends with records, each of which begins with its kind and its size. */
enum { RECORD_FPSIMD = 0x46508001, RECORD_SVE = 0x53564501 };

struct fpsimd_record {
	uint32_t kind, size;
	uint32_t status, control;
	uint8_t vectors[VECTORS][16];
};

struct sve_record {
	uint32_t kind, size;
	uint16_t vector_size, flags, unused[2];
};

/* The kernel's rt_sigframe. */
struct signal_frame {
	siginfo_t information;
	uint64_t flags;
	uint64_t link;
	stack_t signal_stack;
	uint64_t signal_mask;
	uint8_t unused[120];
	_Alignas(16) uint64_t fault_address;
	cpu_registers registers;
	_Alignas(16) uint8_t records[4096];
};

_Static_assert(offsetof(struct signal_frame, records) == 592, "as the kernel has it");

static const uint32_t return_code[] = {
	0xd2800008 | SYS_rt_sigreturn << 5, /* mov x8, #SYS_rt_sigreturn */
	SVC_0,
};

const struct luge_span cpu_return_code = { (const uint8_t *)return_code, sizeof return_code };

const size_t cpu_red_zone = 0;

uint64_t cpu_pc(const cpu_registers *registers)
{
	return registers->pc;
}

uint64_t cpu_sp(const cpu_registers *registers)
{
	return registers->sp;
}

uint64_t cpu_thread_pointer(pid_t tid, const cpu_registers *registers)
{
	uint64_t pointer = 0;

	(void)registers;
	register_set_read(tid, NT_ARM_TLS, &pointer, sizeof pointer);
	return pointer;
}

bool cpu_has_shadow_stack(pid_t tid)
{
	uint64_t enabled_locked_and_pointer[3] = { 0 };

	register_set_read(tid, SET_SHADOW_STACK, enabled_locked_and_pointer,
			  sizeof enabled_locked_and_pointer);
	return enabled_locked_and_pointer[0] & 1;
}

/* All zero if the CPU lacks the set. */
static struct scalable_header header_of(pid_t tid, unsigned set)
{
	struct scalable_header header = { 0 };

	register_set_read(tid, set, &header, sizeof header);
	return header;
}

/* A system call leaves only the low 128 bits of each vector live, and so does a CPU without SVE. */
bool cpu_read_vectors(pid_t tid, struct cpu_vectors *vectors)
{
	const struct scalable_header sve = header_of(tid, SET_SVE);
	const bool is_live = sve.flags & SCALABLE_IS_LIVE;

	if (header_of(tid, SET_STREAMING_SVE).flags & SCALABLE_IS_LIVE ||
	    header_of(tid, SET_ZA).size > sizeof sve ||
	    (is_live && sve.vector_size > LARGEST_VECTOR_IN_FRAME))
		return false;
	vectors->set = is_live ? SET_SVE : NT_PRFPREG;
	vectors->size = register_set_read(tid, vectors->set, vectors->bytes,
					  is_live ? sve.size : sizeof(struct user_fpsimd_struct));
	return vectors->size;
}

static bool is_svc(pid_t tid, uint64_t address)
{
	const uint64_t words = (uint64_t)ptrace(PTRACE_PEEKTEXT, tid, address & ~7ULL, NULL);

	return (uint32_t)(words >> (address & INSTRUCTION_SIZE ? 32 : 0)) == SVC_0;
}

static bool set_call_number(pid_t tid, int number)
{
	return register_set_write(tid, NT_ARM_SYSTEM_CALL, &number, sizeof number);
}

long cpu_failed_call(pid_t tid, const cpu_registers *registers)
{
	return (long)registers->regs[0] == -EINTR && is_svc(tid, registers->pc - INSTRUCTION_SIZE)
		       ? (long)registers->regs[CALL_NUMBER]
		       : -1;
}

/* The result has taken its place in x0. The kernel keeps a copy that ptrace does not show, but that
 * /proc does for a thread that it takes to be in a system call, as "NUMBER 0xFIRST ...". */
static bool read_first_argument(pid_t tid, int number, uint64_t *argument)
{
	const int fd = proc_open(tid, "syscall", O_RDONLY);
	char text[64] = "";
	char *rest;

	if (fd < 0)
		return false;

	const bool has_text = set_call_number(tid, number) && read(fd, text, sizeof text - 1) > 0;

	set_call_number(tid, -1);
	close(fd);
	if (!has_text || strtol(text, &rest, 10) != number || rest == text)
		return false;
	*argument = strtoull(rest, NULL, 16);
	return true;
}

static bool has_handler_to_run(pid_t tid)
{
	const uint64_t pending = proc_status_bits(tid, "SigPnd") | proc_status_bits(tid, "ShdPnd");

	return pending &&
	       pending & proc_status_bits(tid, "SigCgt") & ~proc_status_bits(tid, "SigBlk");
}

void cpu_retry_call(pid_t tid, cpu_registers *registers)
{
	uint64_t first;

	if (has_handler_to_run(tid) ||
	    !read_first_argument(tid, (int)registers->regs[CALL_NUMBER], &first))
		return;
	registers->regs[0] = first;
	registers->pc -= INSTRUCTION_SIZE;
	register_set_write(tid, NT_PRSTATUS, registers, sizeof *registers);
}

struct system_call cpu_rewind(pid_t tid, cpu_registers *registers)
{
	struct system_call call = { .number = -1 };

	if (is_svc(tid, registers->pc)) {
		call.number = (long)registers->regs[CALL_NUMBER];
		memcpy(call.arguments, registers->regs, sizeof call.arguments);
	}
	return call;
}

/* The kernel would put in restart_syscall only after the stop, so every call begins anew. */
void cpu_repeat_call(cpu_registers *registers)
{
	(void)registers;
}

/* The kernel wants the first record in any case, and takes the low 128 bits of each vector from it.
 * ptrace gives the status and control words last, at a multiple of 16. */
static void write_scalable_records(uint8_t *records, const struct cpu_vectors *vectors)
{
	struct fpsimd_record fpsimd = { .kind = RECORD_FPSIMD, .size = sizeof fpsimd };
	struct scalable_header header;

	memcpy(&header, vectors->bytes, sizeof header);

	const uint8_t *live = vectors->bytes + sizeof header;
	const size_t each = header.vector_size;
	const size_t size = (VECTORS * each + PREDICATES * each / 8 + 15) & ~(size_t)15;
	const struct sve_record sve = { .kind = RECORD_SVE,
					.size = (uint32_t)(sizeof sve + size),
					.vector_size = header.vector_size };

	for (size_t i = 0; i < VECTORS; i++)
		memcpy(fpsimd.vectors[i], live + i * each, sizeof *fpsimd.vectors);
	memcpy(&fpsimd.status, live + size, sizeof fpsimd.status);
	memcpy(&fpsimd.control, live + size + sizeof fpsimd.status, sizeof fpsimd.control);
	memcpy(records, &fpsimd, sizeof fpsimd);
	memcpy(records + sizeof fpsimd, &sve, sizeof sve);
	memcpy(records + sizeof fpsimd + sizeof sve, live, size);
}

static void write_plain_record(uint8_t *records, const struct cpu_vectors *vectors)
{
	struct fpsimd_record fpsimd = { .kind = RECORD_FPSIMD, .size = sizeof fpsimd };
	struct user_fpsimd_struct plain;

	memcpy(&plain, vectors->bytes, sizeof plain);
	memcpy(fpsimd.vectors, plain.vregs, sizeof fpsimd.vectors);
	fpsimd.status = plain.fpsr;
	fpsimd.control = plain.fpcr;
	memcpy(records, &fpsimd, sizeof fpsimd);
}

void cpu_make_frame(struct cpu_frame *frame, uint64_t top, const cpu_registers *registers,
		    const struct cpu_vectors *vectors, uint64_t signal_mask,
		    uint64_t return_address)
{
	/* The kernel ignores a signal stack that makes no sense, and so keeps the thread's. The
	 * zeroes after the last record end the list. */
	struct signal_frame whole = { .signal_stack.ss_flags = SS_ONSTACK | SS_DISABLE,
				      .signal_mask = signal_mask,
				      .registers = *registers };

	(void)return_address; /* it goes in x30 */
	(vectors->set == SET_SVE ? write_scalable_records : write_plain_record)(whole.records,
										vectors);
	frame->start = (top - sizeof whole) & -(uint64_t)16;
	frame->size = sizeof whole;
	memcpy(frame->bytes, &whole, sizeof whole);
}

bool cpu_is_signal_frame(const uint8_t bytes[CPU_FRAME_HEAD], uint64_t address,
			 uint64_t *signal_mask)
{
	const uint32_t first_record[] = { RECORD_FPSIMD, sizeof(struct fpsimd_record) };

	memcpy(signal_mask, bytes + offsetof(struct signal_frame, signal_mask),
	       sizeof *signal_mask);
	return address % 16 == 0 && !memcmp(bytes + offsetof(struct signal_frame, records),
					    first_record, sizeof first_record);
}

/* With a branch type left over, BTI would take the function's first instruction for the target of
 * that branch. */
void cpu_set_call(cpu_registers *registers, uint64_t function,
		  const uint64_t arguments[CPU_ARGUMENTS], uint64_t frame, uint64_t return_address)
{
	memcpy(registers->regs, arguments, CPU_ARGUMENTS * sizeof *arguments);
	registers->regs[FRAME_POINTER] = 0;
	registers->regs[LINK] = return_address;
	registers->sp = frame;
	registers->pc = function;
	registers->pstate &= ~(uint64_t)BRANCH_TYPE_BITS;
}

bool cpu_has_returned(const cpu_registers *registers, uint64_t frame, uint64_t return_address,
		      uint64_t *result)
{
	*result = registers->regs[0];
	return registers->pc == return_address + sizeof return_code && registers->sp == frame;
}

/* In this order the thread returns through its frame if the tracer dies between the two. */
bool cpu_put_off_return(pid_t tid, cpu_registers *registers, uint64_t return_address)
{
	registers->pc = return_address;
	return register_set_write(tid, NT_PRSTATUS, registers, sizeof *registers) &&
	       set_call_number(tid, SYS_getpid);
}
