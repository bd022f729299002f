/* The registers of a thread that ptrace has stopped, and the kernel's signal frame. Implemented for
 * each CPU. A function that returns false has met a thread that is gone, unless it says otherwise.
 */
#ifndef LUGE_CLI_ATTACH_LINUX_CPU_H
#define LUGE_CLI_ATTACH_LINUX_CPU_H

#include "patcher/binary/parser.h"

#include <stdint.h>
#include <sys/types.h>
#include <sys/user.h>

enum {
	CPU_ARGUMENTS = 6,
	CPU_VECTORS_ROOM = 16 << 10,
	CPU_FRAME_ROOM = CPU_VECTORS_ROOM + (2 << 10),
	CPU_FRAME_HEAD = 640, /* enough to recognise one */
};

typedef struct user_regs_struct cpu_registers;

struct cpu_vectors {
	unsigned set; /* an NT_ value */
	size_t size;
	uint8_t bytes[CPU_VECTORS_ROOM];
};

/* The same on every CPU, and missing from older headers. */
enum { CALL_IO_URING_ENTER = 426, CALL_EPOLL_PWAIT2 = 441 };

struct system_call {
	long number; /* -1 for none */
	uint64_t arguments[CPU_ARGUMENTS];
};

/* Bytes that stand just below `top` in the thread's memory, from `start` on. */
struct cpu_frame {
	uint64_t start;
	size_t size;
	_Alignas(16) uint8_t bytes[CPU_FRAME_ROOM];
};

/* Code for a called function to return to. It ends with rt_sigreturn, and keeps the result. */
extern const struct luge_span cpu_return_code;

/* What a function may use below the stack pointer. */
extern const size_t cpu_red_zone;

uint64_t cpu_pc(const cpu_registers *registers);
uint64_t cpu_sp(const cpu_registers *registers);
uint64_t cpu_thread_pointer(pid_t tid, const cpu_registers *registers);

/* Whether the CPU checks this thread's returns against a second stack. */
bool cpu_has_shadow_stack(pid_t tid);

/* False also for a state that cpu_make_frame() cannot hold. */
bool cpu_read_vectors(pid_t tid, struct cpu_vectors *vectors);

/* The number of the system call that has just failed with EINTR, or -1. */
long cpu_failed_call(pid_t tid, const cpu_registers *registers);

/* Has the thread make that call again, unless a signal handler is about to run. */
void cpu_retry_call(pid_t tid, cpu_registers *registers);

/* If the thread is to go on with a system call, changes `registers` to just ahead of it. */
struct system_call cpu_rewind(pid_t tid, cpu_registers *registers);

/* After that, has the call begin anew where it would have gone on with the time that it had left.
 */
void cpu_repeat_call(cpu_registers *registers);

/* A frame from which rt_sigreturn restores all this. `registers` have been through cpu_rewind(). */
void cpu_make_frame(struct cpu_frame *frame, uint64_t top, const cpu_registers *registers,
		    const struct cpu_vectors *vectors, uint64_t signal_mask,
		    uint64_t return_address);

/* Whether these bytes, which stand at `address`, begin a frame that the kernel made for a signal
 * handler. If so, gives the signal mask from before. */
bool cpu_is_signal_frame(const uint8_t bytes[CPU_FRAME_HEAD], uint64_t address,
			 uint64_t *signal_mask);

/* Changes `registers` to call a function as if it were the handler of the frame at `frame`. */
void cpu_set_call(cpu_registers *registers, uint64_t function,
		  const uint64_t arguments[CPU_ARGUMENTS], uint64_t frame, uint64_t return_address);

/* For a thread that is stopped on its way into a system call. Whether that is the rt_sigreturn of
 * such a call, and if so, the function's result. */
bool cpu_has_returned(const cpu_registers *registers, uint64_t frame, uint64_t return_address,
		      uint64_t *result);

/* Has that thread call getpid in its place, and then come to `return_address` again. */
bool cpu_put_off_return(pid_t tid, cpu_registers *registers, uint64_t return_address);

#endif
