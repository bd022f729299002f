/* Calling functions on a thread of another process. For a tracer (tracer.h).
 *
 * Each call looks to the thread like a signal handler, with a frame on its stack that holds all its
 * state. So if the tracer dies, the thread returns by itself. Each function here fails if the
 * thread has ended. */
#ifndef LUGE_CLI_ATTACH_LINUX_LOAN_H
#define LUGE_CLI_ATTACH_LINUX_LOAN_H

#include "cli/attach/linux/target.h"
#include "cli/attach/linux/tracee.h"

enum { LOAN_SCRATCH_SIZE = 1024 };

struct loan {
	const struct target *target;
	struct tracee *thread;
	cpu_registers registers; /* with which it is to go on */
	struct system_call call; /* which it will make first */
	struct cpu_vectors vectors;
	uint64_t signal_mask;
	uint64_t scratch; /* room on its stack for arguments and results */
	pid_t last_born;  /* the last thread that the calls have started */
	struct cpu_frame frame;
	uint64_t errno_address; /* 0 until the first call */
	int saved_errno;
};

/* Notes the state of a stopped thread, and changes nothing. False if it cannot be kept. */
bool loan_prepare(struct loan *loan, const struct target *target, struct tracee *thread);

/* Returns the function's result. The thread's signals are blocked from the first call on. */
uint64_t loan_call(struct loan *loan, uint64_t function, const uint64_t arguments[CPU_ARGUMENTS]);

#define LOAN_CALL(loan, function, ...) \
	loan_call(loan, function, (const uint64_t[CPU_ARGUMENTS]){ __VA_ARGS__ })

/* Makes a system call of up to five arguments. Returns its result, or -errno. */
long loan_system_call(struct loan *loan, const uint64_t number_and_arguments[CPU_ARGUMENTS]);

#define LOAN_SYSTEM_CALL(loan, ...) \
	loan_system_call(loan, (const uint64_t[CPU_ARGUMENTS]){ __VA_ARGS__ })

/* Copies to the scratch room, and returns its address. */
uint64_t loan_pass(const struct loan *loan, const void *bytes, size_t size);

/* Puts back all that the calls have changed, errno too, and releases the thread. */
void loan_end(struct loan *loan);

#endif
