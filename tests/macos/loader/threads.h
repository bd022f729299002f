/* The process's threads. A record is never reused and needs no lock, so that one thread can read
 * them while it has the others suspended. */
#ifndef LOADER_THREADS_H
#define LOADER_THREADS_H

#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>

/* Darwin has no real-time signals, so a program cannot block this one. */
#define SUSPEND_SIGNAL (SIGRTMIN + 2)

enum { MOST_THREADS = 1024, NAME_SIZE = 64 };

/* Ids have 64 bits. A thread's port is its index, and its id that much above this. */
#define FIRST_THREAD_ID ((5ULL << 32) + 1000)

struct thread {
	atomic_bool is_alive;
	atomic_int tid; /* 0 until it runs */
	atomic_int suspensions;
	atomic_bool is_stopped;
	_Atomic uint64_t ran_ns, queued_ns; /* when they were last asked for */
	char name[NAME_SIZE];
	void *(*body)(void *);
	void *argument;
	sigset_t mask;
};

extern struct thread threads[MOST_THREADS];
extern _Thread_local struct thread *this_thread;

/* In task.c. It is also the handler of SUSPEND_SIGNAL. */
void wait_while_suspended(int signal);

#endif
