#include "cli/attach/linux/loan.h"

#include "cli/attach/linux/register_set.h"
#include "cli/attach/linux/tracer.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>

/* Not every C library names these. */
#define GET_SIGNAL_MASK 0x420a
#define SET_SIGNAL_MASK 0x420b

enum { GLIBC_SET_ID_SIGNAL = 33, MUSL_SET_ID_SIGNAL = 34 };
enum { AT_SYSTEM_CALL = SIGTRAP | 0x80 };

static void check(bool is_done)
{
	if (!is_done)
		tracer_fail("it ended, or called exec, while luge was attaching");
}

static uint64_t bit(int signal)
{
	return 1ULL << (signal - 1);
}

/* A blocked fault kills. setuid() signals every thread and waits for each, while it holds a lock
 * that pthread_create needs. */
static uint64_t signals_to_block(const struct target *target)
{
	return ~(bit(SIGSEGV) | bit(SIGBUS) | bit(SIGILL) | bit(SIGFPE) | bit(SIGTRAP) |
		 bit(SIGSYS) | bit(target->is_musl ? MUSL_SET_ID_SIGNAL : GLIBC_SET_ID_SIGNAL));
}

static void set_signal_mask(const struct loan *loan, uint64_t mask)
{
	check(!ptrace(SET_SIGNAL_MASK, loan->thread->tid, sizeof mask, &mask));
}

static void set_registers(const struct loan *loan, const cpu_registers *registers)
{
	check(register_set_write(loan->thread->tid, NT_PRSTATUS, registers, sizeof *registers));
}

static void set_options(const struct loan *loan, uintptr_t options)
{
	check(!ptrace(PTRACE_SETOPTIONS, loan->thread->tid, NULL, options | PTRACE_O_TRACESYSGOOD));
}

bool loan_prepare(struct loan *loan, const struct target *target, struct tracee *thread)
{
	loan->target = target;
	loan->thread = thread;
	loan->registers = thread->registers;
	loan->call = cpu_rewind(thread->tid, &loan->registers);
	loan->scratch =
		(cpu_sp(&loan->registers) - cpu_red_zone - LOAN_SCRATCH_SIZE) & -(uint64_t)16;
	loan->last_born = 0;
	loan->errno_address = 0;
	/* In a call such as ppoll, this gives the mask from before the call. */
	return !ptrace(GET_SIGNAL_MASK, thread->tid, sizeof loan->signal_mask,
		       &loan->signal_mask) &&
	       cpu_read_vectors(thread->tid, &loan->vectors);
}

/* A new thread is born traced and stopped. pthread_create may be waiting for it to run. */
static void note_birth(struct loan *loan)
{
	unsigned long tid = 0;

	check(!ptrace(PTRACE_GETEVENTMSG, loan->thread->tid, NULL, &tid));

	struct tracee born = { .tid = (pid_t)tid, .state = TRACEE_STOPPING };

	tracee_await(&born, UINT64_MAX);
	tracee_release(&born);
	loan->last_born = born.tid;
}

/* Runs the thread until it enters or leaves a system call. */
static void run_to_system_call(struct loan *loan)
{
	struct tracee *thread = loan->thread;
	int status;

	for (uintptr_t signal = 0;; signal = status >> 16 ? 0 : (uintptr_t)WSTOPSIG(status)) {
		check(!ptrace(PTRACE_SYSCALL, thread->tid, NULL, signal) &&
		      waitpid(thread->tid, &status, __WALL) > 0 && WIFSTOPPED(status));
		if (WSTOPSIG(status) == AT_SYSTEM_CALL)
			break;
		if (status >> 16 == PTRACE_EVENT_CLONE)
			note_birth(loan);
	}
	check(register_set_read(thread->tid, NT_PRSTATUS, &thread->registers,
				sizeof thread->registers));
}

/* Signals are blocked only once the registers lead to the frame, which unblocks them. The thread is
 * left at the code that returns through the frame. */
static uint64_t call(struct loan *loan, uint64_t function, const uint64_t arguments[CPU_ARGUMENTS])
{
	const uint64_t return_address = loan->target->return_address;
	struct tracee *thread = loan->thread;
	cpu_registers registers = loan->registers;
	uint64_t result;

	cpu_set_call(&registers, function, arguments, loan->frame.start, return_address);
	set_registers(loan, &registers);
	set_signal_mask(loan, loan->signal_mask | signals_to_block(loan->target));
	do
		run_to_system_call(loan);
	while (!cpu_has_returned(&thread->registers, loan->frame.start, return_address, &result));
	check(cpu_put_off_return(thread->tid, &thread->registers, return_address));
	tracee_stop_again(thread);
	check(tracee_await(thread, UINT64_MAX));
	return result;
}

/* The return code stays for good: a thread whose tracer has died may yet come to it. */
static void begin(struct loan *loan)
{
	const struct target *target = loan->target;
	const uint64_t none[CPU_ARGUMENTS] = { 0 };

	if (!memory_write(target->memory, target->return_address, cpu_return_code.bytes,
			  cpu_return_code.size))
		tracer_fail("the kernel lets no debugger write to its code (%s): boot with "
			    "proc_mem.force_override=ptrace, " OR_USE_CONTROL,
			    strerror(errno));
	cpu_make_frame(&loan->frame, loan->scratch, &loan->registers, &loan->vectors,
		       loan->signal_mask, target->return_address);
	check(memory_write(target->memory, loan->frame.start, loan->frame.bytes, loan->frame.size));
	set_options(loan, PTRACE_O_TRACECLONE);
	loan->errno_address = call(loan, target->errno_location, none);
	check(memory_read(target->memory, loan->errno_address, &loan->saved_errno, sizeof(int)));
}

uint64_t loan_call(struct loan *loan, uint64_t function, const uint64_t arguments[CPU_ARGUMENTS])
{
	if (!loan->errno_address)
		begin(loan);
	return call(loan, function, arguments);
}

long loan_system_call(struct loan *loan, const uint64_t number_and_arguments[CPU_ARGUMENTS])
{
	const long result =
		(long)loan_call(loan, loan->target->syscall.start, number_and_arguments);
	int error;

	if (result != -1)
		return result;
	check(memory_read(loan->target->memory, loan->errno_address, &error, sizeof error));
	return -error;
}

uint64_t loan_pass(const struct loan *loan, const void *bytes, size_t size)
{
	check(size <= LOAN_SCRATCH_SIZE &&
	      memory_write(loan->target->memory, loan->scratch, bytes, size));
	return loan->scratch;
}

/* A stale frame would later be taken for that of a signal handler. */
static void wipe_frame(const struct loan *loan)
{
	static const uint8_t zeroes[CPU_FRAME_HEAD];

	memory_write(loan->target->memory, loan->frame.start, zeroes, sizeof zeroes);
}

/* A signal that came during the loan must end the thread's wait, as it would have. So the thread is
 * taken back into its system call before signals are unblocked. */
static void restore_waiting_thread(struct loan *loan)
{
	set_registers(loan, &loan->registers);
	run_to_system_call(loan);
	set_signal_mask(loan, loan->signal_mask);
	tracee_stop_again(loan->thread);
	check(tracee_await(loan->thread, UINT64_MAX));
}

void loan_end(struct loan *loan)
{
	if (loan->errno_address) {
		set_options(loan, 0);
		check(memory_write(loan->target->memory, loan->errno_address, &loan->saved_errno,
				   sizeof loan->saved_errno) &&
		      register_set_write(loan->thread->tid, loan->vectors.set, loan->vectors.bytes,
					 loan->vectors.size));
		if (loan->call.number >= 0) {
			restore_waiting_thread(loan);
		} else {
			set_signal_mask(loan, loan->signal_mask);
			set_registers(loan, &loan->registers);
		}
		wipe_frame(loan);
	}
	tracee_release(loan->thread);
}
