#include "runtime/port/linux/system_calls.h"

#include "calls_port.h"
#include "runtime/port/linux/filter.h"
#include "runtime/port/linux/libc.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <time.h>

enum {
	SIGNALS = LUGE_CALLS_SIGNALS,
	CLOCK = LUGE_CALLS_CLOCK,
	IDS = LUGE_CALLS_IDS,
	FAULTS = LUGE_CALLS_FAULTS,
	STORE = LUGE_CALLS_STORE,
	SET_UP = LUGE_CALLS_SET_UP,
	THREADS = LUGE_CALLS_THREADS,
	WAITS = LUGE_CALLS_WAITS,
	PEEK = LUGE_CALLS_PEEK,
	MAY_FAIL = LUGE_CALLS_ALL + 1, /* the runtime, or the C library, does without it */

	READ_WRITE = PROT_READ | PROT_WRITE,
	BLANK = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
	NEW_THREAD = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD |
		     CLONE_SYSVSEM | CLONE_SETTLS | CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID,
	/* For madvise. Older headers lack them. */
	POPULATE_READ = 22,
	POPULATE_WRITE = 23,
};

/* The names are not pointers, which would have to be relocated at every start. */
struct row {
	char name[20];
	uint16_t number;
	uint16_t groups;
	uint8_t known;
	uint32_t arguments[4];
};

/* A call has a row for each value of the arguments that filters commonly look at. */
#define CALL(name, groups) { #name, SYS_##name, groups, 0, { 0 } }
#define WITH(name, groups, index, value)                 \
	{                                                \
		#name, SYS_##name, groups, 1 << (index), \
		{                                        \
			[index] = (value)                \
		}                                        \
	}
#define MMAP(groups, protection, flags)                    \
	{                                                  \
		"mmap", SYS_mmap, groups, 1 << 2 | 1 << 3, \
		{                                          \
			[2] = (protection), [3] = (flags)  \
		}                                          \
	}

/* docs/safety.md has the same list, and tests/e2e/safety/test_system_calls.py checks both. */
static const struct row rows[] = {
	WITH(rt_sigprocmask, SIGNALS, 0, SIG_BLOCK),
	WITH(rt_sigprocmask, SIGNALS, 0, SIG_SETMASK),
	WITH(clock_gettime, CLOCK, 0, CLOCK_MONOTONIC),
	CALL(getpid, IDS),
	CALL(gettid, IDS),

	CALL(pwritev, STORE),
	CALL(pread64, STORE),
	CALL(newfstatat, STORE),
	CALL(fstat, STORE),
	MMAP(STORE, READ_WRITE, BLANK),
	MMAP(STORE | FAULTS, READ_WRITE, BLANK | MAP_FIXED),
	MMAP(STORE, READ_WRITE, MAP_SHARED | MAP_FIXED),
	CALL(munmap, STORE),
	WITH(prlimit64, STORE, 1, RLIMIT_FSIZE),
	CALL(fallocate, STORE | MAY_FAIL),
	WITH(prctl, STORE | MAY_FAIL, 0, PR_GET_NAME),
	WITH(tgkill, STORE, 2, 0),
	WITH(kill, STORE | MAY_FAIL, 1, 0),
	CALL(munlock, STORE | MAY_FAIL),
	CALL(getppid, STORE | MAY_FAIL),
	CALL(clock_nanosleep, STORE | MAY_FAIL),
	WITH(futex, STORE, 1, FUTEX_WAIT_PRIVATE),
	WITH(futex, STORE, 1, FUTEX_WAKE_PRIVATE),
	WITH(write, STORE | MAY_FAIL, 0, 2),
	CALL(rt_sigpending, STORE | MAY_FAIL),
	CALL(rt_sigtimedwait, STORE),

	WITH(rt_sigaction, FAULTS, 0, SIGBUS),
	CALL(rt_sigreturn, FAULTS),
	WITH(rt_tgsigqueueinfo, FAULTS, 2, SIGBUS),

	CALL(openat, SET_UP),
	CALL(read, SET_UP),
	CALL(pwrite64, SET_UP),
	CALL(close, SET_UP),
	WITH(fcntl, SET_UP, 1, F_DUPFD_CLOEXEC),
	WITH(fcntl, SET_UP, 1, F_SETLK),
	WITH(fcntl, SET_UP | MAY_FAIL, 1, F_OFD_SETLK),
	WITH(fcntl, SET_UP | MAY_FAIL, 1, F_OFD_GETLK),
	CALL(flock, SET_UP),
	CALL(fstatfs, SET_UP | MAY_FAIL),
	WITH(prlimit64, SET_UP, 1, RLIMIT_NOFILE),
	CALL(getcwd, SET_UP),
	CALL(uname, SET_UP | MAY_FAIL),
	CALL(geteuid, SET_UP),
	CALL(getrandom, SET_UP | MAY_FAIL),
	LUGE_PATH_CALLS(CALL, SET_UP),
	MMAP(SET_UP, PROT_READ, MAP_PRIVATE),
	MMAP(SET_UP, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS),
	WITH(mprotect, SET_UP, 2, READ_WRITE | PROT_EXEC),
	WITH(mprotect, SET_UP, 2, PROT_READ | PROT_EXEC),
	WITH(mprotect, SET_UP, 2, READ_WRITE | PROT_EXEC | LUGE_PROT_GUARDED),
	WITH(mprotect, SET_UP, 2, PROT_READ | PROT_EXEC | LUGE_PROT_GUARDED),
	WITH(mprotect, SET_UP, 2, READ_WRITE),
	WITH(mprotect, SET_UP, 2, PROT_READ),
	WITH(madvise, SET_UP | MAY_FAIL, 2, MADV_WIPEONFORK),
	WITH(madvise, SET_UP | MAY_FAIL, 2, POPULATE_WRITE),
	WITH(madvise, SET_UP | MAY_FAIL, 2, POPULATE_READ),
	CALL(mremap, SET_UP | MAY_FAIL),
	CALL(membarrier, SET_UP | MAY_FAIL),
	CALL(sigaltstack, SET_UP | MAY_FAIL),
	CALL(brk, SET_UP | MAY_FAIL),

	CALL(futex, THREADS),
	CALL(exit, THREADS),
	CALL(sched_yield, THREADS | MAY_FAIL),
	CALL(restart_syscall, THREADS),
	CALL(clock_gettime, THREADS),
	WITH(prctl, THREADS | MAY_FAIL, 0, PR_SET_NAME),
	WITH(prctl, THREADS | MAY_FAIL, 0, PR_SET_TIMERSLACK),
	WITH(prctl, THREADS | MAY_FAIL, 0, PR_GET_SECCOMP),
	WITH(socket, THREADS, 0, AF_UNIX),
	CALL(bind, THREADS),
	CALL(listen, THREADS),
	CALL(accept4, THREADS),
	CALL(connect, THREADS),
	CALL(getsockopt, THREADS),
	CALL(sendmsg, THREADS),
	CALL(recvmsg, THREADS),
	CALL(shutdown, THREADS),
	LUGE_POLL_CALL(CALL, THREADS),

	CALL(clock_gettime, WAITS),
	WITH(getrusage, WAITS, 0, RUSAGE_THREAD),
	CALL(process_vm_readv, PEEK),
};

/* What each C library does to start and end a thread. */
static const struct row glibc_rows[] = {
	CALL(clone3, THREADS | MAY_FAIL),
	WITH(clone, THREADS, 0, NEW_THREAD),
	MMAP(THREADS, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK),
	WITH(madvise, THREADS | MAY_FAIL, 2, MADV_DONTNEED),
	CALL(rt_sigaction, THREADS),
	CALL(set_robust_list, THREADS | MAY_FAIL),
	CALL(rseq, THREADS),
};
static const struct row musl_rows[] = {
	WITH(clone, THREADS, 0, NEW_THREAD | CLONE_DETACHED),
	MMAP(THREADS, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS),
	WITH(rt_sigprocmask, THREADS | MAY_FAIL, 0, SIG_UNBLOCK),
};

static unsigned with_dependants(unsigned groups)
{
	if (groups & (SIGNALS | IDS))
		groups |= STORE | FAULTS | PEEK;
	if (groups & CLOCK)
		groups |= WAITS;
	if (groups & STORE)
		groups |= SET_UP;
	return groups & SET_UP ? groups | THREADS : groups;
}

static enum luge_verdict judge(const struct sock_fprog *filter, const struct row *row)
{
	struct luge_call call = { LUGE_AUDIT_ARCHITECTURE, row->number, row->known, { 0 } };

	for (size_t i = 0; i < sizeof row->arguments / sizeof *row->arguments; i++)
		call.arguments[i] = row->arguments[i];
	return luge_filter_judge(filter, &call);
}

#define COUNT(table) (sizeof(table) / sizeof *(table))

static void add_refused(struct luge_refused_calls *refused, const struct sock_fprog *filter,
			unsigned wanted, const struct row *table, size_t count)
{
	for (const struct row *row = table; row < table + count; row++) {
		const unsigned groups = row->groups & wanted & LUGE_CALLS_ALL & ~refused->groups;

		if (!groups ||
		    judge(filter, row) <=
			    (row->groups & MAY_FAIL ? LUGE_VERDICT_FAILS : LUGE_VERDICT_ALLOWED))
			continue;
		refused->groups = with_dependants(refused->groups | groups);
		refused->first = refused->first ? refused->first : row->name;
	}
}

struct luge_refused_calls luge_system_calls_refused(const struct sock_fprog *filter,
						    unsigned wanted)
{
	struct luge_refused_calls refused = { 0 };

	add_refused(&refused, filter, wanted, rows, COUNT(rows));
	if (luge_libc_is_musl())
		add_refused(&refused, filter, wanted, musl_rows, COUNT(musl_rows));
	else
		add_refused(&refused, filter, wanted, glibc_rows, COUNT(glibc_rows));
	return refused;
}
