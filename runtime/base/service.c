#include "runtime/base/service.h"

#include "common/clock.h"
#include "runtime/base/contract.h"
#include "runtime/base/error.h"
#include "runtime/base/lock.h"
#include "sanitizer_port.h"

#include <string.h>

enum { SECOND = 1000000000 };

/* How many services run. Each counts itself, so this never exceeds their threads: were it too high,
 * a thread of the program would be taken for one, and the services would end too soon. */
static _Atomic unsigned running;

/* ThreadSanitizer stops checking the child of a process that has several threads, and kills it if
 * it starts one. So under it the services end for the time of a fork, and a child has none. */
static struct {
	struct luge_service *_Atomic started; /* every one that ever has; the list only grows */
	_Atomic unsigned forks_under_way;
	_Atomic bool has_fork_handlers;
	bool is_child;
	_Atomic bool has_warned;
} sanitized;

/* An update that is under way may be waiting for this thread, and is left to decide. Once this
 * returns true the service may have another thread. */
static bool retire(struct luge_service *service)
{
	if (service->is_wanted() || pthread_mutex_trylock(&service->changing))
		return false;

	const bool retires = !service->is_wanted();

	if (retires) {
		pthread_detach(service->thread);
		if (service->close)
			service->close();
		service->is_running = false;
	}
	pthread_mutex_unlock(&service->changing);
	return retires;
}

static void *serve(void *argument)
{
	struct luge_service *service = argument;
	uint64_t next_check = luge_monotonic_ns() + SECOND;

	running++;
	luge_os_local()->inside++;
	luge_sanitizer_ignore_begin();
	luge_os_name_this_thread(service->name);
	while (!service->must_end) {
		service->step();
		if (service->ends_by_itself && retire(service))
			break;
		if (luge_monotonic_ns() < next_check)
			continue;
		if (luge_os_only_threads_left(&running)) {
			/* The last thread to end runs the program's exit handlers. */
			luge_os_local()->inside--;
			break;
		}
		next_check = luge_monotonic_ns() + SECOND / 2;
	}
	luge_sanitizer_ignore_end();
	running--;
	return NULL;
}

static void update_started(void)
{
	for (struct luge_service *service = sanitized.started; service; service = service->next)
		luge_service_update(service);
}

static void end_for_fork(void)
{
	sanitized.forks_under_way++;
	update_started();
}

static void start_after_fork(void)
{
	sanitized.forks_under_way--;
	update_started();
}

/* The handlers are registered after those that hold the runtime lock across a fork, so they run
 * outside it. */
static void keep_out_of_forks(struct luge_service *service)
{
	if (!atomic_exchange(&sanitized.has_fork_handlers, true))
		pthread_atfork(end_for_fork, start_after_fork, NULL);
	for (const struct luge_service *each = sanitized.started; each; each = each->next)
		if (each == service)
			return;
	service->next = sanitized.started;
	while (!atomic_compare_exchange_weak(&sanitized.started, &service->next, service))
		continue;
}

static bool should_run(const struct luge_service *service)
{
	if (!service->is_wanted() || !luge_os_all_may(LUGE_CALLS_THREADS))
		return false;
	if (sanitized.is_child && !atomic_exchange(&sanitized.has_warned, true))
		luge_warn("%s cannot start: ThreadSanitizer may kill a forked child that starts a "
			  "thread",
			  service->name);
	return !sanitized.is_child && !sanitized.forks_under_way;
}

static void start(struct luge_service *service)
{
	if (luge_has_thread_sanitizer())
		keep_out_of_forks(service);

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
	if (should_run(service) != service->is_running)
		(service->is_running ? end : start)(service);
	pthread_mutex_unlock(&service->changing);
	luge_guard_leave(&guard);
}

void luge_service_try_start(struct luge_service *service)
{
	LUGE_ASSERT(luge_is_guarded() && !luge_lock_is_held());
	if (pthread_mutex_trylock(&service->changing))
		return;
	if (should_run(service) && !service->is_running)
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
	sanitized.is_child = luge_has_thread_sanitizer();
	if (service->is_running && service->close)
		service->close();
	service->is_running = false;
}
