#include "runtime/engine.h"

#include "runtime/clock.h"
#include "runtime/cpu.h"
#include "runtime/demangle/demangle.h"
#include "runtime/error.h"
#include "runtime/event/aside.h"
#include "runtime/life.h"

#include <errno.h>

/* In bss, so that it is anonymous memory, which is all that the kernel can wipe. */
_Alignas(LUGE_LARGEST_PAGE) struct luge_hot luge_hot;

static pthread_once_t preparation = PTHREAD_ONCE_INIT;
static _Atomic bool is_prepared;
static bool is_second_copy;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct luge_local *_Atomic holder;
static struct luge_engine_hold hold_across_fork;
static intptr_t local_offset;

void luge_engine_new_generation(void)
{
	static _Atomic uint32_t count;

	/* Spread out, so that no change in the time's high half can undo a change of generation. */
	luge_hot.generation = ++count * 0x9e3779b1U | 1U << 31;
}

static void become_child(void)
{
	luge_engine_new_generation();
	luge_aside_forget_others();
	luge_life_forked();
}

void luge_engine_notice_fork(void)
{
	if (luge_hot.generation)
		return;
	if (holder != luge_os_local()) {
		holder = NULL;
		lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	}
	become_child();
}

/* Held across fork, so that no child begins with its code half patched. */
static void before_fork(void)
{
	struct luge_engine_hold hold;

	luge_engine_enter(&hold);
	hold_across_fork = hold;
}

static void after_fork_in_parent(void)
{
	struct luge_engine_hold hold = hold_across_fork;

	luge_engine_leave(&hold);
}

static void after_fork_in_child(void)
{
	become_child();
	after_fork_in_parent();
	luge_life_resume_in_child();
}

/* The C++ demangler calls malloc under the lock, so fork must take ours ahead of the allocator's.
 * Handlers run in reverse, and an allocator registers its own on first use. */
static void wake_allocator(void)
{
	char name[8];

	luge_demangle("_Z1fv", name, sizeof name);
}

static void prepare(void)
{
	const int saved_errno = errno;

	luge_note_standard_error();
	if (luge_os_is_second_copy()) {
		is_second_copy = true;
	} else if (!luge_os_init(&local_offset)) {
		luge_cpu_init();
		luge_clock_choose();
		luge_os_wipe_on_fork(&luge_hot, sizeof luge_hot);
		luge_engine_new_generation();
		wake_allocator();
		pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
		is_prepared = true;
		luge_os_watch_images();
	}
	errno = saved_errno;
}

int luge_engine_trampolines(const struct luge_targets **trampolines)
{
	static struct luge_targets linked;

	*trampolines = &linked;
	return linked.general ? 0 : luge_cpu_link(local_offset, &linked);
}

bool luge_engine_is_prepared(void)
{
	return is_prepared;
}

int luge_engine_prepare(void)
{
	if (!is_prepared)
		pthread_once(&preparation, prepare);
	if (is_prepared)
		return 0;
	if (!is_second_copy)
		return luge_fail(
			-ENOTSUP,
			"this system's threads have no place where luge can keep its state");
	return luge_fail(-EBUSY, "another copy of the runtime is in charge of this process: link "
				 "the shared runtime, or export luge_* from the program");
}

int luge_engine_enter(struct luge_engine_hold *hold)
{
	const int error = luge_engine_prepare();

	if (error)
		return error;
	luge_quiet_begin(&hold->quiet);
	luge_engine_notice_fork();
	hold->nested = holder == luge_os_local();
	if (!hold->nested) {
		pthread_mutex_lock(&lock);
		holder = luge_os_local();
	}
	return 0;
}

void luge_engine_leave(struct luge_engine_hold *hold)
{
	if (!hold->nested) {
		holder = NULL;
		pthread_mutex_unlock(&lock);
	}
	luge_quiet_end(&hold->quiet);
}
