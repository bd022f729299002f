#include "patcher/write/darwin/other_threads.h"

#include <pthread.h>
#include <stdbool.h>

enum { MOST_ROUNDS = 64 };

static bool has_port(const struct luge_other_threads *threads, thread_act_t port)
{
	for (mach_msg_type_number_t i = 0; i < threads->count; i++)
		if (threads->ports[i] == port)
			return true;
	return false;
}

/* Either call fails only for a thread that has ended, which is as good. */
static void to_each_other(const struct luge_other_threads *threads,
			  kern_return_t (*call)(thread_act_t thread))
{
	const thread_act_t self = pthread_mach_thread_np(pthread_self());

	for (mach_msg_type_number_t i = 0; i < threads->count; i++)
		if (threads->ports[i] != self)
			call(threads->ports[i]);
}

/* A thread may start another before it is stopped, so they are listed until no new one shows.
 * Suspensions are counted: each round suspends all that it lists, then undoes the round before. */
kern_return_t luge_other_threads_suspend(struct luge_other_threads *others)
{
	kern_return_t result = KERN_SUCCESS;

	*others = (struct luge_other_threads){ 0 };
	for (int round = 0; round < MOST_ROUNDS; round++) {
		struct luge_other_threads listed;
		bool any_new = false;

		result = task_threads(mach_task_self(), &listed.ports, &listed.count);
		if (result != KERN_SUCCESS)
			break;
		to_each_other(&listed, thread_suspend);
		for (mach_msg_type_number_t i = 0; i < listed.count; i++)
			any_new |= !has_port(others, listed.ports[i]);
		luge_other_threads_resume(others);
		*others = listed;
		if (!any_new)
			return KERN_SUCCESS;
	}
	luge_other_threads_resume(others);
	return result == KERN_SUCCESS ? KERN_RESOURCE_SHORTAGE : result;
}

void luge_other_threads_resume(const struct luge_other_threads *others)
{
	to_each_other(others, thread_resume);
	for (mach_msg_type_number_t i = 0; i < others->count; i++)
		mach_port_deallocate(mach_task_self(), others->ports[i]);
	if (others->count)
		vm_deallocate(mach_task_self(), (vm_address_t)others->ports,
			      others->count * sizeof *others->ports);
}
