/* Two processes with the pid 1, each in a namespace of its own. The first argument says how they
 * run: "together", "in_turn", or "killed", which is together and with no orderly end. A second one
 * is the path of a build of this program for each to exec. With "alone", one process only execs. */
#include <sched.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define TRACED __attribute__((noinline, disable_tail_calls))

/* The second process writes to the pipe, and so lets the first go on; and the other way round. */
enum { HAS_BEGUN_IN = 50, HAS_BEGUN_OUT, MAY_END_IN, MAY_END_OUT };

static void *volatile kept;

TRACED static void first(bool waits)
{
	char byte = 0;

	kept = malloc(1000);
	if (waits && (write(HAS_BEGUN_OUT, &byte, 1) != 1 || read(MAY_END_IN, &byte, 1) != 1))
		abort();
}

TRACED static void second(bool waits)
{
	char byte = 0;

	kept = malloc(2000);
	if (waits && write(MAY_END_OUT, &byte, 1) != 1)
		abort();
}

static void play(const char *how, const char *role)
{
	const bool waits = strcmp(how, "in_turn") != 0 && strcmp(how, "alone") != 0;

	(strcmp(role, "first") == 0 ? first : second)(waits);
	(strcmp(how, "killed") == 0 ? _exit : exit)(0);
}

static void start(char **argv, const char *role)
{
	if (fork())
		return;
	if (unshare(CLONE_NEWUSER | CLONE_NEWPID))
		_exit(1);
	if (fork()) {
		int status;

		_exit(wait(&status) < 0 || status);
	}
	if (argv[2])
		execl(argv[2], argv[2], argv[1], "again", role, NULL);
	play(argv[1], role);
}

static void open_pipe(int in)
{
	int ends[2];

	if (pipe(ends) || dup2(ends[0], in) < 0 || dup2(ends[1], in + 1) < 0)
		abort();
}

int main(int argc, char **argv)
{
	char byte;
	int status = 0;

	if (argc > 3)
		play(argv[1], argv[3]);
	if (strcmp(argv[1], "alone") == 0) {
		first(false);
		return execl(argv[0], argv[0], argv[1], "again", "second", NULL);
	}
	open_pipe(HAS_BEGUN_IN);
	open_pipe(MAY_END_IN);
	start(argv, "first");
	if (strcmp(argv[1], "in_turn") == 0 ? wait(&status) < 0 : read(HAS_BEGUN_IN, &byte, 1) != 1)
		return 1;
	start(argv, "second");
	while (!status && wait(&status) > 0)
		continue;
	return status != 0;
}
