/* Prints "interrupted" for each SIGINT, until a SIGTERM. */
#include <signal.h>
#include <unistd.h>

static void interrupted(int number)
{
	(void)number;
	write(STDOUT_FILENO, "interrupted\n", 12);
}

static void terminated(int number)
{
	(void)number;
	_exit(0);
}

int main(void)
{
	struct sigaction action = { .sa_handler = interrupted };

	sigfillset(&action.sa_mask);
	sigaction(SIGINT, &action, NULL);
	action.sa_handler = terminated;
	sigaction(SIGTERM, &action, NULL);
	write(STDOUT_FILENO, "ready\n", 6);
	for (;;)
		usleep(100000);
}
