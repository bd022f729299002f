/* Programs that install a seccomp filter on themselves: PROGRAM SCENARIO WAY ACTION LIST
 * [NUMBER...] The numbers are the system calls that the filter allows, or with the list "deny"
 * those that it does not. They print nothing afterwards, since printing takes several calls. */
#include "scenario.h"

#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <luge.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>

/* So that it can be linked with no runtime. */
#pragma weak luge_error
#pragma weak luge_snapshot
#pragma weak luge_stop
#pragma weak luge_unpatch

LEAF(before)
LEAF(after)
LEAF(last)
LEAF(elsewhere)

enum { UNTOUCHED = 12345 };

#define RETURN(action) (struct sock_filter) BPF_STMT(BPF_RET | BPF_K, action)

HELPER bool is_way(const char *way)
{
	return !strcmp(arguments[0], way);
}

HELPER uint32_t action(bool is_listed)
{
	if (is_listed != !strcmp(arguments[2], "deny"))
		return SECCOMP_RET_ALLOW;
	if (!strcmp(arguments[1], "errno"))
		return SECCOMP_RET_ERRNO | EPERM;
	return strcmp(arguments[1], "trap") ? SECCOMP_RET_KILL_PROCESS : SECCOMP_RET_TRAP;
}

HELPER void confine_by_library(void)
{
	void *library = dlopen("libseccomp.so.2", RTLD_NOW);

	CHECK(library);

	void *(*init)(uint32_t) = (void *(*)(uint32_t))dlsym(library, "seccomp_init");
	int (*add)(void *, uint32_t, int, unsigned, ...) =
		(int (*)(void *, uint32_t, int, unsigned, ...))dlsym(library, "seccomp_rule_add");
	int (*load)(void *) = (int (*)(void *))dlsym(library, "seccomp_load");
	void *filter = init(action(false));

	for (char **number = arguments + 3; *number; number++)
		CHECK(!add(filter, action(true), atoi(*number), 0));
	CHECK(!load(filter));
}

HELPER void confine(void)
{
	struct sock_filter steps[512] = { BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0) };
	struct sock_fprog filter = { 1, steps };

	if (is_way("libseccomp")) {
		confine_by_library();
		return;
	}
	for (char **number = arguments + 3; *number; number++) {
		steps[filter.len++] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K,
								   atoi(*number), 0, 1);
		steps[filter.len++] = RETURN(action(true));
	}
	steps[filter.len++] = RETURN(action(false));
	CHECK(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	errno = UNTOUCHED;
	if (is_way("prctl"))
		CHECK(!prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter));
	else if (is_way("raw_prctl"))
		CHECK(!syscall(SYS_prctl, PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter));
	else
		CHECK(!syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
			       is_way("tsync") ? SECCOMP_FILTER_FLAG_TSYNC : 0, &filter));
	CHECK(errno == UNTOUCHED);
}

HELPER void work(void)
{
	call(after, MANY);
	call(last, 1);
}

HELPER void expect_work(void)
{
	EXPECT(before, 100);
	EXPECT(after, MANY);
	EXPECT(last, 1);
	call(before, 100);
}

SCENARIO(plain)
{
	expect_work();
	confine();
	work();
}

SCENARIO(twice)
{
	expect_work();
	confine();
	confine();
	work();
}

/* As OpenSSH does. The child's first event comes after the filter. */
SCENARIO(in_child)
{
	expect_work();

	const pid_t child = fork();

	if (!child) {
		confine();
		work();
		_exit(0);
	}
	CHECK(!wait_for(child));
}

SCENARIO(in_vfork_child)
{
	expect_work();
	EXPECT(elsewhere, 20);

	const pid_t child = vfork();

	if (!child) {
		call(elsewhere, 10);
		confine();
		call(elsewhere, 10);
		_exit(0);
	}
	CHECK(!wait_for(child));
	work();
}

SCENARIO(child_later)
{
	expect_work();
	EXPECT(elsewhere, 1000);
	confine();

	const pid_t child = fork();

	if (!child) {
		call(elsewhere, 1000);
		exit(0);
	}
	CHECK(!wait_for(child));
	work();
}

UNTRACED static void *call_elsewhere(void *unused)
{
	call(elsewhere, 1000);
	return unused;
}

SCENARIO(threads_later)
{
	expect_work();
	EXPECT(elsewhere, 4000);
	confine();
	in_threads(call_elsewhere, 4);
	work();
}

static atomic_int started;
static atomic_bool is_confined;

UNTRACED static void *call_throughout(void *unused)
{
	call(elsewhere, 1);
	started++;
	while (!is_confined)
		call(elsewhere, 100);
	call(elsewhere, MANY);
	return unused;
}

/* The filter comes while the others are as likely as not to be in a system call of the runtime. */
SCENARIO(busy_threads)
{
	pthread_t threads[4];

	for (int i = 0; i < 4; i++)
		threads[i] = spawn(call_throughout, NULL);
	while (started < 4)
		continue;
	confine();
	is_confined = true;
	for (int i = 0; i < 4; i++)
		join(threads[i]);
}

UNTRACED static void *confine_thread(void *unused)
{
	confine();
	return unused;
}

SCENARIO(in_other_thread)
{
	expect_work();
	join(spawn(confine_thread, NULL));
	work();
}

static volatile sig_atomic_t ticks;

UNTRACED static void on_tick(int signal)
{
	call(elsewhere, signal);
	ticks++;
}

SCENARIO(signals)
{
	signal(SIGALRM, on_tick);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 100 }, { 0, 100 } }, NULL);
	confine();
	while (ticks < 2000)
		call(after, 1000);
	call(last, 1);
}

SCENARIO(run_another)
{
	confine();
	become("unconfined", NULL);
}

SCENARIO(run_command)
{
	confine();
	CHECK(!execl("/bin/sh", "sh", "-c", getenv("COMMAND"), NULL));
}

SCENARIO(unconfined)
{
	expect_work();
	work();
}

SCENARIO(load_and_ask)
{
	expect_work();
	confine();
	CHECK(dlopen(getenv("LIBRARY"), RTLD_NOW));
	CHECK(luge_unpatch("after") == -EPERM && strstr(luge_error(), "seccomp"));
	CHECK(luge_stop() == -EPERM);
	work();
}

SCENARIO(strict)
{
	expect_work();
	if (is_way("prctl"))
		CHECK(!prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT));
	else
		CHECK(!syscall(SYS_seccomp, SECCOMP_SET_MODE_STRICT, 0, NULL));
	work();
	syscall(SYS_exit, 0);
}

HELPER void refused_with(int error, unsigned flags, const void *filter)
{
	CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, filter) == -1 && errno == error);
}

SCENARIO(bad_requests)
{
	struct sock_filter deadly = RETURN(SECCOMP_RET_KILL_PROCESS);

	expect_work();
	CHECK(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	refused_with(EFAULT, 0, NULL);
	refused_with(EFAULT, 0, (void *)4096);
	refused_with(EFAULT, 0, &(struct sock_fprog){ 1, (void *)4096 });
	refused_with(EINVAL, 0, &(struct sock_fprog){ 0, &deadly });
	refused_with(EINVAL, 1U << 30, &(struct sock_fprog){ 1, &deadly });
	CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_STRICT, 1, NULL) == -1 && errno == EINVAL);
	work();
}

/* Only the kernel's verifier finds that it does not end with a return. */
SCENARIO(bad_filter)
{
	struct sock_filter steps[] = { RETURN(SECCOMP_RET_KILL_PROCESS),
				       BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0) };

	expect_work();
	CHECK(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	refused_with(EINVAL, SECCOMP_FILTER_FLAG_TSYNC, &(struct sock_fprog){ 2, steps });

	const char *options = getenv("LUGE_OPTIONS");

	CHECK(options && *options);
	work();
}

/* A sixth argument, a result and an errno pass through the hooks. */
SCENARIO(other_calls)
{
	const long page = getpagesize();
	const int fd = (int)syscall(SYS_memfd_create, "pages", 0);
	char name[16];

	expect_work();
	CHECK(pwrite(fd, "x", 1, page) == 1);
	CHECK(*(char *)syscall(SYS_mmap, 0, page, 1, 1, fd, page) == 'x');
	CHECK(syscall(SYS_close, -1) == -1 && errno == EBADF);
	errno = UNTOUCHED;
	CHECK(!prctl(PR_SET_NAME, "renamed") && !syscall(SYS_prctl, PR_GET_NAME, name));
	CHECK(!strcmp(name, "renamed") && errno == UNTOUCHED);
	CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 1) == -1 && errno == EINVAL);
	work();
}

/* Whatever makes the runtime call the kernel, by way of few calls of the program's own. */
SCENARIO(everything)
{
	expect_work();
	CHECK(dlopen(getenv("LIBRARY"), RTLD_NOW));
	in_threads(call_elsewhere, 2);
	in_threads(call_elsewhere, 2);

	const pid_t child = fork();

	work();
	if (!child)
		become("unconfined", NULL);
	CHECK(!wait_for(child));
	luge_snapshot("snapshot.luge", 0);
	await_test();
	work();
	luge_stop();
}
