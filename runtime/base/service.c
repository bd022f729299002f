#include "runtime/base/service.h"

#include "common/clock.h"
#include "runtime/base/contract.h"
#include "runtime/base/error.h"
#include "runtime/base/lock.h"

#include <string.h>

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
	service->is_woken = false;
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
	service->must_end = true;
	luge_service_wake(service);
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

void luge_service_try_start(struct luge_service *service)
{
	LUGE_ASSERT(luge_is_guarded() && !luge_lock_is_held());
	if (pthread_mutex_trylock(&service->changing))
		return;
	if (service->is_wanted() && luge_os_all_may(LUGE_CALLS_THREADS) && !service->is_running)
		start(service);
	pthread_mutex_unlock(&service->changing);
}

/* Sequentially consistent, as is the waking: a waker that finds the word still set comes before the
 * store that clears it, so the step that follows sees what that waker has done. */
void luge_service_sleep(struct luge_service *service, uint64_t ns)
{
	luge_os_wait(&service->is_woken, ns);
	service->is_woken = false;
}

void luge_service_wake(struct luge_service *service)
{
	if (!atomic_exchange(&service->is_woken, true))
		luge_os_wake(&service->is_woken);
}

void luge_service_forked(struct luge_service *service)
{
	service->changing = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	running = 0;
	if (service->is_running && service->close)
		service->close();
	service->is_running = false;
}
