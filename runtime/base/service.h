/* A thread of the runtime's own. Its signals are blocked and its events dropped, and it ends by
 * itself when the program's last thread has. No lock may be held to start or end one. */
#ifndef LUGE_RUNTIME_BASE_SERVICE_H
#define LUGE_RUNTIME_BASE_SERVICE_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct luge_service {
	const char *name;
	bool (*is_wanted)(void);
	int (*open)(void); /* optional, before the thread starts; 0 or -errno */
	/* Called over and over. It waits a second at most, unless it will be woken before the
	 * program's last thread has ended. */
	void (*step)(void);
	void (*wake)(void);  /* optional: ends the wait of a step */
	void (*close)(void); /* optional, after the thread has ended, or in the child of a fork */
	bool ends_by_itself; /* after any step that leaves it unwanted, with no update */

	pthread_mutex_t changing;
	pthread_t thread;
	_Atomic bool is_running;
	_Atomic bool must_end;
	_Atomic uint32_t is_woken;
	struct luge_service *next;
};

#define LUGE_SERVICE_LOCKS .changing = PTHREAD_MUTEX_INITIALIZER

/* Starts or ends the thread, as `is_wanted` says. Warns if it cannot start. */
void luge_service_update(struct luge_service *service);

/* Starts it if it is wanted, from the thread of another service. That one may not wait for an
 * update that is under way, which could be waiting for it to end, and leaves the matter to that
 * update. */
void luge_service_try_start(struct luge_service *service);

/* For a step. It ends early if the thread is woken or is to end, and seldom for no reason. */
void luge_service_sleep(struct luge_service *service, uint64_t ns);

/* Ends the thread's sleep, or else its next. Async-signal-safe. */
void luge_service_wake(struct luge_service *service);

/* In the child of a fork, which does not have the thread. */
void luge_service_forked(struct luge_service *service);

#endif
