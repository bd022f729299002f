#include "cli/attach/linux/seccomp.h"

#include "calls_port.h"
#include "cli/attach/linux/proc.h"
#include "cli/attach/linux/tracee.h"
#include "cli/attach/linux/tracer.h"
#include "cli/core/memory.h"
#include "runtime/port/linux/filter.h"
#include "runtime/port/linux/system_calls.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#define GET_FILTER 0x420c /* not every C library names it */

#define CALL(name, known, ...)                                      \
	{                                                           \
		#name,                                              \
		{                                                   \
			LUGE_AUDIT_ARCHITECTURE, SYS_##name, known, \
			{                                           \
				__VA_ARGS__                         \
			}                                           \
		}                                                   \
	}

/* What attaching takes beyond the runtime's own list. */
static const struct {
	const char *name;
	struct luge_call call;
} calls[] = {
	CALL(rt_sigaction, 0, 0),
	CALL(clock_nanosleep, 0, 0),
	CALL(prctl, 1, PR_SET_NAME),
	CALL(readlinkat, 0, 0),
	CALL(memfd_create, 0, 0),
	CALL(socketpair, 1, AF_UNIX),
	CALL(mmap, 1 << 2, 0, 0, PROT_READ | PROT_EXEC),
};

struct filters {
	struct sock_fprog *items;
	size_t count;
	size_t capacity;
};

static const char *first_refused(const struct sock_fprog *filter)
{
	for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
		if (luge_filter_judge(filter, &calls[i].call) != LUGE_VERDICT_ALLOWED)
			return calls[i].name;
	return luge_system_calls_refused(filter, LUGE_CALLS_ALL).first;
}

static void add_if_new(struct filters *filters, const struct sock_filter *steps, size_t count)
{
	const size_t size = count * sizeof *steps;

	for (size_t i = 0; i < filters->count; i++)
		if (filters->items[i].len == count &&
		    !memcmp(filters->items[i].filter, steps, size))
			return;
	filters->items = reserve(filters->items, &filters->capacity, filters->count + 1,
				 sizeof *filters->items);
	filters->items[filters->count++] =
		(struct sock_fprog){ (unsigned short)count,
				     memcpy(allocate(size, 1), steps, size) };
}

/* Returns false if the kernel does not show them. */
static bool read_filters(pid_t tid, struct filters *filters)
{
	static struct sock_filter steps[BPF_MAXINSNS];
	struct tracee thread = tracee_seize(tid);
	long count;

	if (!tracee_await(&thread, UINT64_MAX))
		return true;
	for (uintptr_t index = 0; (count = ptrace(GET_FILTER, tid, index, steps)) > 0; index++)
		add_if_new(filters, steps, (size_t)count);

	const bool has_all = errno == ENOENT || errno == ESRCH;

	tracee_release(&thread);
	return has_all;
}

/* A container gives all its processes the same filters. If the thread has added none, it has those
 * that this command runs under, and which let it use ptrace. */
static bool has_our_filters(pid_t tid)
{
	const long own = proc_status_number(getpid(), "Seccomp_filters");

	return own && own == proc_status_number(tid, "Seccomp_filters") &&
	       proc_shares_namespace(tid, "pid") && proc_shares_namespace(tid, "mnt");
}

void seccomp_check(pid_t pid)
{
	struct thread_ids threads = { 0 };
	struct filters filters = { 0 };

	proc_list_threads(pid, &threads);
	for (size_t i = 0; i < threads.count; i++) {
		const pid_t tid = threads.items[i];
		const long mode = proc_status_number(tid, "Seccomp");

		if (mode == SECCOMP_MODE_STRICT)
			tracer_fail(
				"it is in seccomp's strict mode, which allows no call of luge's: "
				"record it from its start");
		if (mode == SECCOMP_MODE_FILTER && !has_our_filters(tid) &&
		    !read_filters(tid, &filters))
			tracer_fail(
				"it has a seccomp filter, which might kill it and which luge may "
				"not "
				"read: run luge as root and outside any filter, " OR_USE_CONTROL);
	}
	for (size_t i = 0; i < filters.count; i++) {
		const char *refused = first_refused(&filters.items[i]);

		if (refused)
			tracer_fail(
				"its seccomp filter refuses %s, which luge needs: allow that, or "
				"record it from its start",
				refused);
		free(filters.items[i].filter);
	}
	free(filters.items);
	free(threads.items);
}
