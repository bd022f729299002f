#include "runtime/process/linux/sandbox.h"

#include "calls_port.h"
#include "runtime/base/clock.h"
#include "runtime/base/fork.h"
#include "runtime/base/lock.h"
#include "runtime/port/linux/system_calls.h"
#include "runtime/port/peek.h"
#include "runtime/process/linux/bus_error.h"
#include "runtime/record/append.h"
#include "runtime/record/feature.h"
#include "runtime/record/refill.h"
#include "runtime/record/switching.h"
#include "runtime/registry/thread.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <sys/prctl.h>

/* What the call asks for. */
struct request {
	bool is_strict;
	const struct sock_fprog *filter;
	unsigned flags;
};

static struct request request_of(const struct luge_sandbox *sandbox)
{
	const long *arguments = sandbox->arguments;
	const struct sock_fprog *filter = (const void *)arguments[2];

	if (sandbox->number == SYS_seccomp) {
		const unsigned operation = (unsigned)arguments[0];
		const unsigned flags = (unsigned)arguments[1];

		return (struct request){ operation == SECCOMP_SET_MODE_STRICT && !flags && !filter,
					 operation == SECCOMP_SET_MODE_FILTER ? filter : NULL,
					 flags };
	}
	if ((int)arguments[0] != PR_SET_SECCOMP)
		return (struct request){ 0 };
	return (struct request){ arguments[1] == SECCOMP_MODE_STRICT,
				 arguments[1] == SECCOMP_MODE_FILTER ? filter : NULL, 0 };
}

/* A bad pointer must bring the program EFAULT and not a crash. So the kernel is made to read a word
 * of each page, as a signal mask, which is then taken back. */
static bool is_readable(const void *bytes, size_t size)
{
	const uintptr_t start = (uintptr_t)bytes & -(uintptr_t)sizeof(uint64_t);
	const uintptr_t end = (uintptr_t)bytes + size;
	long error = !start || end < start;
	luge_signals signals;

	luge_os_block_signals(&signals);
	for (uintptr_t at = start; at < end && !error; at = (at | (LUGE_SMALLEST_PAGE - 1)) + 1)
		error = !signals.are_blocked ||
			luge_system_call(SYS_rt_sigprocmask, SIG_BLOCK, (long)at, 0,
					 sizeof(uint64_t), 0, 0);
	luge_os_restore_signals(&signals);
	return !error;
}

/* The kernel checks the flags and the caller's rights before it reads the instructions. So it gets
 * as far as finding none only if it would take good ones. */
static bool would_be_accepted(const struct luge_sandbox *sandbox, unsigned short length)
{
	const struct sock_fprog unreadable = { length, (void *)1 };

	return luge_system_call(sandbox->number, sandbox->arguments[0], sandbox->arguments[1],
				(long)&unreadable, 0, 0, 0) == -EFAULT;
}

static unsigned permitted_groups(void)
{
	unsigned groups = 0;

	for (unsigned group = 1; group & LUGE_CALLS_ALL; group <<= 1)
		groups |= luge_os_may(group) ? group : 0;
	return groups;
}

/* What this thread is about to lose. */
static struct luge_refused_calls foresee(const struct luge_sandbox *sandbox, struct request request)
{
	const unsigned permitted = permitted_groups();
	const struct sock_fprog *filter = request.filter;
	struct luge_refused_calls refused = { 0 };

	if (request.is_strict || !(permitted & LUGE_CALLS_SIGNALS))
		return (struct luge_refused_calls){ permitted, "nearly all of them" };
	if (is_readable(filter, sizeof *filter) &&
	    is_readable(filter->filter, filter->len * sizeof *filter->filter))
		refused = luge_system_calls_refused(filter, permitted);
	refused.groups &= permitted;
	if (refused.groups && !would_be_accepted(sandbox, filter->len))
		refused.groups = 0;
	return refused;
}

/* The refill gives the thread a block, should it have had no event yet. */
static void take_room(void *context, struct luge_guard *guard)
{
	struct luge_refill refill = { .since = *(const uint64_t *)context, .fills_ring = true };

	luge_refill(&refill, guard);

	struct luge_recording *recording = luge_recording_acquire();

	if (recording)
		LUGE_TELL_FEATURES(storing_ends, recording);
	luge_recording_release();
}

static const char *what_storing_loses(const struct luge_options *options)
{
	if (options->profile)
		return "; call paths that find no room, and new threads and children, are counted "
		       "as lost";
	if (options->ring)
		return "; rings go on but cannot grow, no slow call's history is copied out of "
		       "them, and new threads and children are counted as lost";
	return "; events that find no room are counted as lost (a ring needs none: use ring=SIZE)";
}

static void warn(struct luge_recording *recording, struct luge_refused_calls refused)
{
	const struct luge_options *options = &recording->options;
	const bool had_threads =
		options->budget || options->control || recording->slot == LUGE_SLOT_LIVE;
	const unsigned groups = refused.groups;
	char losses[512];

	snprintf(losses, sizeof losses, "%s%s%s%s%s%s%s",
		 groups & LUGE_CALLS_STORE ? what_storing_loses(options) : "",
		 groups & LUGE_CALLS_SET_UP ? "; new libraries and programs are not traced" : "",
		 groups & LUGE_CALLS_THREADS && had_threads ? "; budget and control stop" : "",
		 groups & LUGE_CALLS_CLOCK && luge_clock.estimate == LUGE_ESTIMATE_COARSE
			 ? "; times are good to a few ms only"
			 : "",
		 groups & LUGE_CALLS_WAITS && options->waits ? "; waiting counts as running" : "",
		 groups & LUGE_CALLS_PEEK && options->value_count ? "; capture reads no memory"
								  : "",
		 groups & LUGE_CALLS_FAULTS ? "; cutting the trace short would kill the program"
					    : "");
	if (*losses)
		luge_recording_warn(
			recording,
			"the program's seccomp filter refuses system calls of luge's (%s)%s",
			refused.first, losses);
}

static void switch_sleds(void *context)
{
	(void)context;
	luge_switch_all();
}

/* The fast trampolines read the counter themselves. */
static void switch_sleds_if(bool has_changed)
{
	if (has_changed && luge_os_may(LUGE_CALLS_SET_UP))
		luge_modules_hold(NULL, switch_sleds, NULL);
}

/* A program that this one runs inherits the filter, which its runtime has no way to read. */
static void empty_setting(struct luge_sandbox *sandbox)
{
	static char empty[] = "LUGE_OPTIONS=";

	sandbox->setting = luge_os_environment_slot(empty);
	if (!sandbox->setting)
		return;
	sandbox->former_setting = *sandbox->setting;
	*sandbox->setting = empty;
}

/* While the calls can still be made. The runtime's threads go first, since a live recording ends
 * with them. */
static void give_up(struct luge_sandbox *sandbox, struct luge_refused_calls refused, bool is_strict)
{
	uint64_t since = luge_clock_ticks();
	struct luge_lock_hold hold;

	sandbox->early = luge_permits_refuse(
		refused.groups & (LUGE_CALLS_THREADS | LUGE_CALLS_FAULTS), LUGE_FOR_NEW_THREADS);
	luge_features_update_threads(NULL);
	if (refused.groups & LUGE_CALLS_STORE)
		luge_on_side_stack(take_room, &since);
	luge_lock(&hold);

	struct luge_recording *recording = luge_recordings.active;
	const enum luge_clock_source source = luge_clock.source;

	luge_bus_errors_update();
	if (refused.groups & LUGE_CALLS_CLOCK) {
		sandbox->began_estimating = !luge_clock.estimate;
		luge_clock_begin_estimating(!is_strict || !LUGE_STRICT_MODE_STOPS_COUNTER);
		switch_sleds_if(luge_clock.source != source);
	}
	if (refused.groups & LUGE_CALLS_SET_UP ||
	    (refused.groups & LUGE_CALLS_THREADS &&
	     (!recording || recording->options.budget || recording->options.control)))
		empty_setting(sandbox);
	if (recording)
		warn(recording, refused);
	luge_unlock(&hold);
	luge_append_pause(since);
}

static void announce_filter(void)
{
	struct luge_lock_hold hold;

	luge_lock(&hold);
	luge_expect_filter();
	luge_unlock(&hold);
}

void luge_sandbox_prepare(struct luge_sandbox *sandbox)
{
	const struct request request = request_of(sandbox);
	enum luge_permit_scope scope = LUGE_FOR_THIS_THREAD;
	const int saved_errno = errno;
	struct luge_guard guard;

	if (!request.is_strict && !request.filter)
		return;
	luge_guard_enter(&guard);
	luge_notice_fork();

	const struct luge_refused_calls refused = foresee(sandbox, request);

	sandbox->is_in_vfork_child = luge_os_process_id() != luge_process_id();
	luge_guard_leave(&guard);
	sandbox->refused = refused.groups;
	if (sandbox->is_in_vfork_child) {
		scope = LUGE_FOR_VFORK_CHILD;
	} else if (request.flags & SECCOMP_FILTER_FLAG_TSYNC) {
		/* The other threads get this one's earlier filters too. */
		sandbox->refused |= LUGE_CALLS_ALL & ~permitted_groups();
		scope = LUGE_FOR_ALL_THREADS;
		if (luge_os_may(LUGE_CALLS_THREADS))
			announce_filter();
	}
	if (refused.groups && !sandbox->is_in_vfork_child)
		give_up(sandbox, refused, request.is_strict);
	if (sandbox->refused)
		sandbox->late = luge_permits_refuse(sandbox->refused, scope);
	errno = saved_errno;
}

static void take_back(const struct luge_sandbox *sandbox)
{
	struct luge_lock_hold hold;

	luge_permits_restore(sandbox->early);
	luge_lock(&hold);

	const enum luge_clock_source source = luge_clock.source;

	luge_bus_errors_update();
	if (sandbox->began_estimating)
		luge_clock_end_estimating();
	switch_sleds_if(luge_clock.source != source);
	if (sandbox->setting)
		*sandbox->setting = sandbox->former_setting;
	if (luge_recordings.active)
		luge_recording_warn(luge_recordings.active,
				    "the kernel did not take the program's seccomp filter, so "
				    "tracing goes on as before");
	luge_unlock(&hold);
	luge_features_update_threads(NULL);
}

/* A positive result is a descriptor if one was asked for, and otherwise a thread that could not be
 * given the filter. */
void luge_sandbox_conclude(const struct luge_sandbox *sandbox, long result)
{
	const bool has_listener = request_of(sandbox).flags & SECCOMP_FILTER_FLAG_NEW_LISTENER;
	const int saved_errno = errno;

	if (!sandbox->refused || !result || (result > 0 && has_listener))
		return;
	luge_permits_restore(sandbox->late);
	if (!sandbox->is_in_vfork_child)
		take_back(sandbox);
	errno = saved_errno;
}
