/* New processes, new images, and what daemons do to themselves. */
#include "scenario.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>

enum { NOBODY = 65534, MOST_DESCRIPTORS = 2048 };

LEAF(before)
LEAF(in_child)
LEAF(after)

/* Tells the test that `function` ran only in `pid`. */
#define EXPECT_IN(pid, function, calls) \
	(EXPECT(function, calls), dprintf(1, "process %d %s\n", pid, #function))

UNTRACED static pid_t fork_as_told(const char *how)
{
	if (!strcmp(how, "_Fork"))
		return _Fork();
	if (!strcmp(how, "clone"))
		return (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
	return fork();
}

/* Parent and child both go on at once. */
UNTRACED static void *fork_and_work(void *unused)
{
	call(before, 100);

	const pid_t child = fork_as_told(arguments[0]);

	if (!child) {
		call(in_child, MANY);
		(strcmp(arguments[1], "exit") ? _exit : exit)(0);
	}
	call(after, MANY);
	CHECK(!wait_for(child));
	EXPECT_IN(getpid(), before, 100);
	EXPECT_IN(getpid(), after, MANY);
	EXPECT_IN(child, in_child, MANY);
	return unused;
}

SCENARIO(fork)
{
	fork_and_work(NULL);
}

SCENARIO(fork_in_thread)
{
	join(spawn(fork_and_work, NULL));
}

TRACED pid_t returns_twice(void)
{
	const volatile pid_t child = fork();

	return child;
}

SCENARIO(fork_tree)
{
	const pid_t root = getpid();

	for (int level = 0; level < 5; level++)
		CHECK(returns_twice() >= 0);
	call(after, 1000);
	for (int status; wait(&status) > 0;)
		CHECK(!status);
	if (getpid() == root)
		EXPECT(after, 32 * 1000);
}

static atomic_long busy_calls;
static atomic_bool stop;

UNTRACED static void *work_briefly(void *unused)
{
	call(before, 2000);
	busy_calls += 2000;
	return unused;
}

UNTRACED static void *keep_starting_threads(void *unused)
{
	while (!stop)
		in_threads(work_briefly, 2);
	return unused;
}

/* Whatever another thread holds at the fork, the child must not wait for it. */
SCENARIO(fork_amid_threads)
{
	const pthread_t starter = spawn(keep_starting_threads, NULL);

	for (int i = 0; i < 100; i++) {
		const pid_t child = fork();

		if (!child) {
			call(in_child, 1000);
			_exit(0);
		}
		CHECK(!wait_for(child));
	}
	stop = true;
	join(starter);
	EXPECT_IN(getpid(), before, busy_calls);
	EXPECT(in_child, 100 * 1000);
}

SCENARIO(vfork)
{
	call(before, atol(arguments[0]));

	const pid_t child = vfork();

	if (!child) {
		call(in_child, MANY);
		_exit(0);
	}
	CHECK(!wait_for(child));
	call(after, 100);
	EXPECT_IN(getpid(), after, 100);
	EXPECT_IN(child, in_child, MANY);
}

UNTRACED static char *count_inheritable(void)
{
	static char text[16];
	int count = 0;

	for (int descriptor = 3; descriptor < MOST_DESCRIPTORS; descriptor++)
		count += fcntl(descriptor, F_GETFD) == 0;
	snprintf(text, sizeof text, "%d", count);
	return text;
}

SCENARIO(new_image)
{
	call(in_child, 200);
	CHECK(!strcmp(count_inheritable(), "0"));
	EXPECT_IN(getpid(), in_child, 200);
}

SCENARIO(start_image)
{
	char **words = command_for("new_image", NULL);
	char line[4096];
	pid_t child = 0;

	call(before, 100);
	EXPECT_IN(getpid(), before, 100);
	if (!strcmp(arguments[0], "exec"))
		become("new_image", NULL);
	if (!strcmp(arguments[0], "posix_spawn")) {
		CHECK(!posix_spawn(&child, words[0], NULL, NULL, words, environ));
	} else if (!strcmp(arguments[0], "shell")) {
		snprintf(line, sizeof line, "cd / && %s %s %s", words[0], words[1],
			 words[2] ? words[2] : "");
		CHECK(!posix_spawn(&child, "/bin/sh", NULL, NULL,
				   (char *[]){ "sh", "-c", line, NULL }, environ));
	} else {
		child = !strcmp(arguments[0], "vfork") ? vfork() : fork();
		if (!child) {
			execv(words[0], words);
			_exit(127);
		}
	}
	CHECK(!wait_for(child));
	call(after, 300);
	EXPECT_IN(getpid(), after, 300);
}

SCENARIO(failed_exec)
{
	call(before, 100);
	CHECK(execl("./missing", "missing", NULL) == -1 && errno == ENOENT);
	call(after, MANY);
	EXPECT(before, 100);
	EXPECT(after, MANY);
}

UNTRACED static void *work_after(void *unused)
{
	call(after, MANY);
	return unused;
}

/* Goes on in this thread and in a new one, which needs a buffer of its own. */
UNTRACED static void carry_on(void)
{
	work_after(NULL);
	join(spawn(work_after, NULL));
	EXPECT(before, 100);
	EXPECT(after, 2 * MANY);
}

SCENARIO(close_descriptors)
{
	call(before, 100);
	closefrom(3);
	carry_on();
	CHECK(open("/dev/null", O_RDONLY) == 3);
}

static _Atomic bool has_carried_on;

UNTRACED static void *close_again_and_again(void *unused)
{
	while (!has_carried_on) {
		closefrom(3);
		usleep(100);
	}
	return unused;
}

SCENARIO(close_descriptors_meanwhile)
{
	const pthread_t closer = spawn(close_again_and_again, NULL);

	for (int i = 0; i < 30; i++)
		join(spawn(work_after, NULL));
	has_carried_on = true;
	join(closer);
	EXPECT(after, 30 * MANY);
}

/* Whichever number the runtime had, it now stands for a file of the program's. */
SCENARIO(replace_descriptors)
{
	struct rlimit limit;
	struct stat status;

	call(before, 100);
	closefrom(3);

	const int own = open("own", O_RDWR | O_CREAT, 0600);

	CHECK(own == 3 && !getrlimit(RLIMIT_NOFILE, &limit));

	const int end = limit.rlim_cur < MOST_DESCRIPTORS ? (int)limit.rlim_cur : MOST_DESCRIPTORS;

	for (int descriptor = 8; descriptor < end; descriptor++)
		CHECK(dup2(own, descriptor) == descriptor);
	carry_on();
	for (int descriptor = 8; descriptor < end; descriptor++)
		CHECK(!fstat(descriptor, &status) && status.st_size == 0);
}

SCENARIO(no_descriptor_left)
{
	call(before, 100);
	CHECK(!setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 64, 64 }));
	while (open("/dev/null", O_RDONLY) >= 0)
		continue;
	carry_on();
}

SCENARIO(change_directory)
{
	call(before, 100);
	CHECK(!mkdir("elsewhere", 0700) && !chdir("elsewhere"));
	closefrom(3);
	carry_on();
}

SCENARIO(drop_privileges)
{
	call(before, 100);
	if (arguments[0] && !strcmp(arguments[0], "close first"))
		closefrom(3);
	CHECK(!setgid(NOBODY) && !setuid(NOBODY));
	if (arguments[0] && !strcmp(arguments[0], "close after"))
		closefrom(3);
	carry_on();
}

SCENARIO(drop_privileges_in_child)
{
	call(before, 100);

	const pid_t child = fork();

	if (!child) {
		CHECK(!setgid(NOBODY) && !setuid(NOBODY));
		carry_on();
		_exit(0);
	}
	CHECK(!wait_for(child));
}

SCENARIO(daemon)
{
	call(before, 100);
	CHECK(!daemon(0, 1));
	closefrom(3);
	await_test();
	carry_on();
}

/* Each child does what a daemon does first, while the runtime's threads start in it. */
SCENARIO(reopen_standard_input)
{
	for (int i = 0; i < 200; i++) {
		const pid_t child = fork();

		if (!child) {
			closefrom(3);
			for (int round = 0; round < 300; round++)
				CHECK(!close(0) && open("/dev/null", O_RDONLY) == 0);
			_exit(0);
		}
		CHECK(!wait_for(child));
	}
	call(after, 100);
	EXPECT(after, 100);
}

SCENARIO(close_then_wait)
{
	call(before, 100);
	closefrom(3);
	await_test();
	carry_on();
}

/* Prints what a program can see of its own process. */
SCENARIO(look_around)
{
	struct sigaction action;

	call(before, MANY);
	for (int i = 0; i < 3; i++)
		printf("descriptor %d\n", open("/dev/null", O_RDONLY));
	for (int signal = 1; signal < NSIG; signal++)
		if (!sigaction(signal, NULL, &action) && action.sa_handler != SIG_DFL)
			printf("signal %d is handled or ignored\n", signal);
	printf("children %d\n", waitpid(-1, NULL, WNOHANG));
	printf("umask %o\n", umask(0));
	printf("inheritable %s\n", count_inheritable());
}

/* As the usual setproctitle() does, takes all up to the last variable's end for its title. */
SCENARIO(set_title)
{
	char **last = environ;

	while (last[1])
		last++;
	CHECK(*last > program);
	memset(program, 0, (size_t)(*last + strlen(*last) - program));
	call(after, 100);
	EXPECT(after, 100);
}

SCENARIO(limit_file_size)
{
	const rlim_t size = atol(arguments[0]);

	call(before, 100);
	CHECK(!setrlimit(RLIMIT_FSIZE, &(struct rlimit){ size, size }));
	carry_on();
}

SCENARIO(fill_disk)
{
	static const char block[4096];
	const int file = open(arguments[0], O_WRONLY | O_CREAT, 0600);

	call(before, 100);
	CHECK(file >= 0);
	while (write(file, block, sizeof block) > 0)
		continue;
	CHECK(errno == ENOSPC);
	carry_on();
}

SCENARIO(plain)
{
	call(before, 100);
	carry_on();
}
