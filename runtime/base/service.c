#include "runtime/base/service.h"

#include "common/clock.h"
#include "runtime/base/contract.h"
#include "runtime/base/error.h"
#include "runtime/base/lock.h"

#include <errno.h>
#include <string.h>
#include <time.h>

enum { SECOND = 1000000000 };

/* How many services run. Each counts itself, so this never exceeds their threads: were it too high,
 * a thread of the program would be taken for one, and the services would end too soon. */
static _Atomic unsigned running;

static void *serve(void *argument)
{
	struct luge_service *service = argument;
	uint64_t next_check = luge_monotonic_ns() + SECOND;

	running++;
	luge_os_local()->inside++;
	luge_os_name_this_thread(service->name);
	while (!service->must_end) {
		service->step();
		if (luge_monotonic_ns() < next_check)
			continue;
		if (luge_os_only_threads_left(&running)) {
			/* The last thread to end runs the program's exit handlers. */
			luge_os_local()->inside--;
			break;
		}
		next_check = luge_monotonic_ns() + SECOND / 2;
	}
	running--;
	return NULL;
}

static void start(struct luge_service *service)
{
	int error = service->open ? -service->open() : 0;

	service->must_end = false;
	if (!error) {
		/* The thread inherits this one's blocked signals. */
		error = pthread_create(&service->thread, NULL, serve, service);
		if (error && service->close)
			service->close();
	}
	if (error)
		luge_warn("%s cannot start: %s", service->name, strerror(error));
	service->is_running = !error;
}

static void end(struct luge_service *service)
{
	pthread_mutex_lock(&service->sleeping);
	service->must_end = true;
	pthread_cond_signal(&service->wakeup);
	pthread_mutex_unlock(&service->sleeping);
	if (service->wake)
		service->wake();
	pthread_join(service->thread, NULL);
	if (service->close)
		service->close();
	service->is_running = false;
}

void luge_service_update(struct luge_service *service)
{
	struct luge_guard guard;

	LUGE_ASSERT(!luge_lock_is_held());
	luge_guard_enter(&guard);
	pthread_mutex_lock(&service->changing);
	if ((service->is_wanted() && luge_os_all_may(LUGE_CALLS_THREADS)) != service->is_running)
		(service->is_running ? end : start)(service);
	pthread_mutex_unlock(&service->changing);
	luge_guard_leave(&guard);
}

void luge_service_sleep(struct luge_service *service, uint64_t ns)
{
	struct timespec until;

	clock_gettime(CLOCK_REALTIME, &until);
	ns += (uint64_t)until.tv_nsec;
	until.tv_sec += (time_t)(ns / SECOND);
	until.tv_nsec = (long)(ns % SECOND);
	pthread_mutex_lock(&service->sleeping);
	while (!service->must_end &&
	       pthread_cond_timedwait(&service->wakeup, &service->sleeping, &until) != ETIMEDOUT)
		continue;
	pthread_mutex_unlock(&service->sleeping);
}

void luge_service_forked(struct luge_service *service)
{
	service->changing = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	service->sleeping = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	service->wakeup = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
	running = 0;
	if (service->is_running && service->close)
		service->close();
	service->is_running = false;
}
