/* A service, its health check and its crash, which all share one LUGE_OPTIONS. Each run calls
 * signature() as often as its second argument says, so that a test can tell whose trace it has. */
#include <luge.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TRACED __attribute__((noinline))

TRACED void signature(void)
{
	__asm__ volatile("");
}

TRACED void after_exec(void)
{
	__asm__ volatile("");
}

/* Answers each byte of input with a line. */
TRACED static void serve(char *program)
{
	for (int order = 0; order != EOF; order = getchar()) {
		if (order == 'f' && fork())
			exit(0);
		if (order == 'f')
			signature();
		if (order == 'c')
			for (int fd = STDERR_FILENO + 1; fd < 1024; fd++)
				close(fd);
		if (order == 's' && luge_snapshot("luge.trace", 0))
			exit(1);
		/* The shell has no runtime, so nothing has the file open while it waits. */
		if (order == 'x')
			execl("/bin/sh", "sh", "-c", "echo; read line; exec $0 again 0", program,
			      NULL);
		puts("ready");
		fflush(stdout);
	}
}

int main(int argc, char **argv)
{
	if (argc != 3 || (!strcmp(argv[1], "start") && luge_start("output=luge.trace")))
		return 1;
	for (long left = strtol(argv[2], NULL, 10); left; left--)
		signature();
	if (!strcmp(argv[1], "again"))
		after_exec();
	if (!strcmp(argv[1], "crash"))
		raise(SIGKILL);
	if (!strcmp(argv[1], "serve"))
		serve(argv[0]);
	return 0;
}
