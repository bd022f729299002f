#include "cli/attach/linux/safe_point.h"

#include "cli/core/memory.h"

#include <linux/futex.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#define GET_RSEQ_CONFIGURATION 0x420f /* not every C library names it */

enum { STACK_NEEDED = 32 << 10, DEEPEST_STACK = 16 << 20, LARGEST_LOADER_STATE = 64 << 10 };
enum { LAST_SIGNAL = 64 };

static const long waits[] = {
#ifdef SYS_epoll_wait
	SYS_epoll_wait,
	SYS_poll,
	SYS_select,
	SYS_pause,
#endif
	SYS_epoll_pwait,
	CALL_EPOLL_PWAIT2,
	SYS_ppoll,
	SYS_pselect6,
	CALL_IO_URING_ENTER,
	SYS_io_getevents,
	SYS_read,
	SYS_readv,
	SYS_recvfrom,
	SYS_recvmsg,
	SYS_recvmmsg,
	SYS_accept,
	SYS_accept4,
	SYS_connect,
	SYS_msgrcv,
	SYS_mq_timedreceive,
	SYS_semop,
	SYS_semtimedop,
	SYS_flock,
	SYS_wait4,
	SYS_waitid,
	SYS_nanosleep,
	SYS_clock_nanosleep,
	SYS_rt_sigsuspend,
	SYS_rt_sigtimedwait,
};

/* glibc waits for its own locks with FUTEX_WAIT and no timeout, and for conditions, semaphores and
 * threads with FUTEX_WAIT_BITSET. Whoever comes through syscall() is not the C library, but may be
 * another allocator. restart_syscall goes on with a sleep, a poll or a futex that has a timeout. */
bool safe_point_is_wait(const struct target *target, const struct system_call *call, uint64_t pc)
{
	const bool is_futex = call->number == SYS_futex;

	if ((is_futex || call->number == SYS_restart_syscall) &&
	    luge_range_holds(target->syscall, pc))
		return !target->has_other_allocator;
	if (is_futex)
		return ((int)call->arguments[1] & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET;
	for (size_t i = 0; i < sizeof waits / sizeof *waits; i++)
		if (call->number == waits[i])
			return true;
	return call->number == SYS_restart_syscall;
}

/* The end of the stack that the thread was born with, or 0 if it is on another, whose size nothing
 * tells, or has too little left. The C library keeps a thread's own data just above its stack. The
 * main stack grows if it is read. */
static uint64_t stack_top(const struct loan *loan, const struct mappings *mappings)
{
	const uint64_t sp = cpu_sp(&loan->registers);
	const uint64_t own_data = cpu_thread_pointer(loan->thread->tid, &loan->registers);
	const struct mapping *stack = mapping_at(mappings, sp);
	uint8_t byte;

	if (!stack)
		return 0;
	if (stack->is_main_stack)
		return memory_read(loan->target->memory, sp - STACK_NEEDED, &byte, 1)
			       ? stack->range.end
			       : 0;
	return sp - stack->range.start >= STACK_NEEDED && sp < own_data &&
			       own_data < stack->range.end
		       ? own_data
		       : 0;
}

/* The kernel restarts such a sequence if the thread has been off the CPU, but only if it goes on
 * from where it stopped. */
static bool is_in_restartable_sequence(const struct loan *loan)
{
	enum { CURRENT_SEQUENCE = 8 };
	uint64_t area_and_rest[3] = { 0 };
	uint64_t sequence = 0;
	struct {
		uint64_t version_and_flags, start, size;
	} code;

	ptrace(GET_RSEQ_CONFIGURATION, loan->thread->tid, sizeof area_and_rest, area_and_rest);
	return *area_and_rest &&
	       memory_read(loan->target->memory, *area_and_rest + CURRENT_SEQUENCE, &sequence,
			   sizeof sequence) &&
	       memory_read(loan->target->memory, sequence, &code, sizeof code) &&
	       cpu_pc(&loan->registers) - code.start < code.size;
}

/* It would, in a constructor or a callback of dl_iterate_phdr. The locks are recursive mutexes,
 * which begin with a state, a count and the owner. Where they lie differs with each release of
 * glibc. */
static bool holds_loader_lock(const struct target *target, pid_t inner_id)
{
	static int32_t words[LARGEST_LOADER_STATE / sizeof(int32_t)];
	const size_t size = target->loader_state.end - target->loader_state.start;

	if (size > sizeof words ||
	    !memory_read(target->memory, target->loader_state.start, words, size))
		return size;
	for (size_t i = 0; i + 2 < size / sizeof *words; i += 2)
		if ((words[i] == 1 || words[i] == 2) && words[i + 1] > 0 &&
		    words[i + 2] == inner_id)
			return true;
	return false;
}

static bool has_handler_that_blocks_nothing(struct loan *loan)
{
	uint64_t handler_and_flags[2];

	for (uint64_t signal = 1; signal <= LAST_SIGNAL; signal++)
		if (LOAN_SYSTEM_CALL(loan, SYS_rt_sigaction, signal, 0, loan->scratch,
				     sizeof loan->signal_mask) ||
		    !memory_read(loan->target->memory, loan->scratch, handler_and_flags,
				 sizeof handler_and_flags) ||
		    handler_and_flags[1] & SA_NODEFER)
			return true;
	return false;
}

/* A handler may have interrupted anything. Its frame is on the stack, but so may be that of one
 * that has returned, inside a variable that has not been written since. While a handler runs, its
 * signal is blocked, unless it has asked otherwise. */
static bool may_be_in_signal_handler(struct loan *loan, uint64_t top)
{
	const uint64_t sp = cpu_sp(&loan->registers) & -(uint64_t)sizeof sp;
	const size_t size = top - sp;

	if (size > DEEPEST_STACK)
		return true;

	uint8_t *stack = allocate(size + CPU_FRAME_HEAD, 1);
	bool is_live = !memory_read(loan->target->memory, sp, stack, size);
	bool has_frame = false;

	for (size_t at = 0; at < size && !is_live; at += sizeof sp) {
		uint64_t mask_before;

		if (!cpu_is_signal_frame(stack + at, sp + at, &mask_before))
			continue;
		has_frame = true;
		is_live = loan->signal_mask & ~mask_before;
	}
	free(stack);
	return is_live || (has_frame && has_handler_that_blocks_nothing(loan));
}

bool safe_point_is_reached(struct loan *loan, const struct mappings *mappings, pid_t inner_id)
{
	const struct target *target = loan->target;
	const uint64_t pc = cpu_pc(&loan->registers);

	if (!safe_point_is_wait(target, &loan->call, pc) && target_may_hold_locks_at(target, pc))
		return false;

	const uint64_t top = stack_top(loan, mappings);

	return top && !is_in_restartable_sequence(loan) && !holds_loader_lock(target, inner_id) &&
	       !may_be_in_signal_handler(loan, top);
}
