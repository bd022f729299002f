/* Programs of one thread that print their pid and wait. SIGUSR1 ends the wait, and nothing else
 * may. */
#include "safety/scenario.h"

#include <link.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/sem.h>
#include <sys/socket.h>

enum { LONG_S = 1000 };

static const struct timespec long_time = { LONG_S, 0 };
static volatile sig_atomic_t is_signalled;

HELPER void note_signal(int signal)
{
	(void)signal;
	is_signalled = true;
}

HELPER void handle(int signal, void (*handler)(int), int flags)
{
	const struct sigaction action = { .sa_handler = handler, .sa_flags = flags };

	CHECK(!sigaction(signal, &action, NULL));
}

HELPER void get_ready(void)
{
	handle(SIGUSR1, note_signal, 0);
	dprintf(1, "%d\n", getpid());
}

#define AWAIT(call) (get_ready(), CHECK((call) == -1 && errno == EINTR && is_signalled))

SCENARIO(epoll_wait)
{
	const int set = epoll_create1(0);
	struct epoll_event event;

	AWAIT(epoll_wait(set, &event, 1, -1));
}

/* The signal is blocked except during the wait, and must be so again after it. */
SCENARIO(epoll_pwait)
{
	const int set = epoll_create1(0);
	struct epoll_event event;
	sigset_t blocked;
	sigset_t before;

	sigemptyset(&blocked);
	sigaddset(&blocked, SIGUSR1);
	sigprocmask(SIG_BLOCK, &blocked, &before);
	AWAIT(epoll_pwait(set, &event, 1, 1000 * LONG_S, &before));
	sigprocmask(SIG_BLOCK, NULL, &blocked);
	CHECK(sigismember(&blocked, SIGUSR1) && !sigismember(&blocked, SIGTERM));
}

SCENARIO(sigtimedwait)
{
	sigset_t wanted;

	sigemptyset(&wanted);
	sigaddset(&wanted, SIGUSR2);
	AWAIT(sigtimedwait(&wanted, NULL, &long_time));
}

SCENARIO(semop)
{
	const int set = semget(IPC_PRIVATE, 1, 0600);
	struct sembuf take = { .sem_op = -1 };

	get_ready();

	const bool is_interrupted = semop(set, &take, 1) == -1 && errno == EINTR;

	CHECK(!semctl(set, 0, IPC_RMID) && is_interrupted && is_signalled);
}

HELPER int with_timeout(int socket)
{
	const struct timeval limit = { LONG_S, 0 };

	CHECK(socket >= 0 && !setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit));
	return socket;
}

SCENARIO(read_with_timeout)
{
	int ends[2];
	char byte;

	CHECK(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	with_timeout(ends[0]);
	AWAIT(read(ends[0], &byte, 1));
}

SCENARIO(accept_with_timeout)
{
	const struct sockaddr any_name = { .sa_family = AF_UNIX };
	const int listener = with_timeout(socket(AF_UNIX, SOCK_STREAM, 0));

	CHECK(!bind(listener, &any_name, sizeof any_name.sa_family) && !listen(listener, 1));
	AWAIT(accept(listener, NULL, NULL));
}

SCENARIO(nanosleep)
{
	AWAIT(nanosleep(&long_time, NULL));
}

SCENARIO(poll)
{
	AWAIT(poll(NULL, 0, 1000 * LONG_S));
}

SCENARIO(pause)
{
	AWAIT(pause());
}

HELPER void wait_here(int unused)
{
	(void)unused;
	AWAIT(pause());
}

SCENARIO(in_signal_handler)
{
	handle(SIGUSR2, wait_here, 0);
	raise(SIGUSR2);
}

SCENARIO(in_handler_that_blocks_nothing)
{
	handle(SIGUSR2, wait_here, SA_NODEFER);
	raise(SIGUSR2);
}

HELPER int wait_at_image(struct dl_phdr_info *image, size_t size, void *unused)
{
	(void)image, (void)size, (void)unused;
	wait_here(0);
	return 1;
}

SCENARIO(with_loader_lock)
{
	dl_iterate_phdr(wait_at_image, NULL);
}

HELPER void do_nothing(int signal)
{
	(void)signal;
}

__attribute__((noinline)) HELPER void wait_below_unwritten_room(void)
{
	char room[1 << 20];

	__asm__ volatile("" : : "r"(room) : "memory");
	wait_here(0);
	KEEP();
}

SCENARIO(below_an_old_signal_frame)
{
	handle(SIGUSR2, do_nothing, 0);
	raise(SIGUSR2);
	wait_below_unwritten_room();
}

SCENARIO(not_dumpable)
{
	CHECK(!prctl(PR_SET_DUMPABLE, 0));
	wait_here(0);
}
