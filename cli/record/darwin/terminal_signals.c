/* xnu gives a terminal's signal the pid of whoever wrote to the pty, so it looks like one from
 * kill(). An idle child in our group, the observer, is asked whether it got the signal too. */
#include "cli/record/terminal_signals.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <unistd.h>

/* The kernel signals the members of a group one by one, and may have begun with us. */
enum { DELIVERY_US = 50000 };

static struct {
	int questions; /* -1 if there is no observer */
	int answers;
	volatile sig_atomic_t has_seen[NSIG];
} observer = { .questions = -1 };

static void note(int signal)
{
	observer.has_seen[signal] = true;
}

static bool read_byte(int fd, uint8_t *byte)
{
	ssize_t got;

	while ((got = read(fd, byte, 1)) < 0 && errno == EINTR)
		continue;
	return got == 1;
}

/* It begins with every signal blocked, and ends when the command does. */
_Noreturn static void observe(int questions, int answers)
{
	sigset_t blocked;

	sigfillset(&blocked);
	for (int number = 1; number < NSIG; number++) {
		if (terminal_can_send(number)) {
			signal(number, note);
			sigdelset(&blocked, number);
		}
	}
	sigprocmask(SIG_SETMASK, &blocked, NULL);
	for (uint8_t number; read_byte(questions, &number);) {
		if (!observer.has_seen[number])
			usleep(DELIVERY_US);

		const uint8_t answer = (uint8_t)observer.has_seen[number];

		observer.has_seen[number] = false;
		if (write(answers, &answer, 1) != 1)
			break;
	}
	_exit(0);
}

static bool has_terminal(void)
{
	const int fd = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	if (fd >= 0)
		close(fd);
	return fd >= 0;
}

/* Without an observer every signal is passed on. */
void terminal_signals_prepare(void)
{
	int questions[2];
	int answers[2];
	sigset_t all;
	sigset_t before;

	if (!has_terminal() || pipe(questions) || pipe(answers))
		return;
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &before);
	if (!fork()) {
		close(questions[1]);
		observe(questions[0], answers[1]);
	}
	sigprocmask(SIG_SETMASK, &before, NULL);
	close(questions[0]);
	close(answers[1]);
	observer.questions = questions[1];
	observer.answers = answers[0];
	fcntl(observer.questions, F_SETFD, FD_CLOEXEC);
	fcntl(observer.answers, F_SETFD, FD_CLOEXEC);
}

bool terminal_sent(int signal, const siginfo_t *info)
{
	uint8_t byte = (uint8_t)signal;

	(void)info;
	return terminal_can_send(signal) && observer.questions >= 0 &&
	       write(observer.questions, &byte, 1) == 1 && read_byte(observer.answers, &byte) &&
	       byte;
}
