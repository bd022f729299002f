#include "runtime/process/lifecycle.h"

#include "runtime/base/clock.h"
#include "runtime/base/error.h"
#include "runtime/base/fork.h"
#include "runtime/base/lock.h"
#include "runtime/base/side_stack.h"
#include "runtime/features/alloc/alloc.h"
#include "runtime/features/budget/budget.h"
#include "runtime/features/capture/capture.h"
#include "runtime/features/control/control.h"
#include "runtime/features/detours/detours.h"
#include "runtime/features/libc/libc.h"
#include "runtime/features/profile/profile.h"
#include "runtime/features/snapshot/snapshot.h"
#include "runtime/features/upkeep/upkeep.h"
#include "runtime/features/when/when.h"
#include "runtime/process/environment.h"
#include "runtime/process/hooks.h"
#include "runtime/process/loading.h"
#include "runtime/process/trampolines.h"
#include "runtime/record/selection.h"
#include "runtime/record/session.h"
#include "runtime/record/thread_info.h"
#include "runtime/record/ticker.h"
#include "runtime/record/waits.h"
#include "runtime/record/writer.h"
#include "runtime/store/packing.h"
#include "runtime/xray/feature.h"

#include <errno.h>
#include <luge.h>

/* The first priority that is open to programs: ahead of their constructors, and after their
 * destructors. */
#define OUTERMOST 101

/* Each is told of what concerns it, in this order: see record/feature.h. */
static const struct luge_feature *const features[] = {
	&luge_hooks_feature,    /* vfork, thread names, changes of user */
	&luge_detours_feature,  /* images without sleds */
	&luge_upkeep_feature,   /* _exit and exec, late names, idle rings */
	&luge_when_feature,     /* slow calls */
	&luge_snapshot_feature, /* saving the rings */
	&luge_profile_feature,  /* call trees in place of events */
	&luge_alloc_feature,    /* the malloc family */
	&luge_waits_feature,    /* time off the CPU */
	&luge_libc_feature,     /* after the hooks that its wrappers go on to */
	&luge_capture_feature,  /* arguments and results */
	&luge_control_feature,  /* ahead of the budget, since it may end a live recording */
	&luge_ticker_feature,   /* coarse times */
	&luge_budget_feature,   /* throttling */
	&luge_xray_feature,     /* LLVM's runtime */
	NULL,
};

static struct {
	pthread_once_t preparation;
	_Atomic bool is_prepared;
	bool is_second_copy;
	int os_error;
	bool has_booted;
	struct luge_lock_hold across_fork;
} process = { .preparation = PTHREAD_ONCE_INIT };

static void become_child(void)
{
	luge_os_forked();
	luge_lock_forked();
	luge_new_generation();
	luge_side_stacks_forked();
	luge_packers_forked();
	luge_recordings_forked();
	luge_threads_forked();
	LUGE_TELL_FEATURES(forked);
	for (size_t slot = 0; slot < LUGE_SLOTS; slot++)
		luge_session_forked(&luge_recordings.slots[slot]);
}

/* The lock is held across fork, so that no child begins with its code half patched. It also covers
 * `across_fork`, which is therefore copied to and from. */
static void before_fork(void)
{
	struct luge_lock_hold hold;

	luge_lock(&hold);
	LUGE_TELL_FEATURES(forking);
	process.across_fork = hold;
}

static void unlock_after_fork(void)
{
	struct luge_lock_hold hold = process.across_fork;

	luge_unlock(&hold);
}

static void after_fork_in_child(void)
{
	become_child();
	unlock_after_fork();
	LUGE_TELL_FEATURES(child_resumed);
	luge_features_update_threads(NULL);
}

static void thread_ending(struct luge_thread *thread)
{
	struct luge_guard guard;

	luge_thread_info_note_end();
	luge_guard_enter(&guard);
	luge_notice_fork();
	luge_thread_info_rename(thread);
	LUGE_TELL_FEATURES(thread_ending);
	luge_guard_leave(&guard);
}

static void module_added(struct luge_module *module)
{
	LUGE_TELL_FEATURES(module_added, module);
	luge_session_add_module(module);
}

static void init_layers(intptr_t local_offset)
{
	luge_cpu_init();
	luge_clock_choose();
	luge_os_wipe_on_fork(&luge_hot, sizeof luge_hot);
	luge_new_generation();
	luge_fork_init(become_child);
	luge_modules_init(module_added);
	luge_threads_init((struct luge_thread_listener){ luge_writers_hand_over, thread_ending });
	luge_switching_init(luge_trampolines_init(local_offset));
	luge_selection_init();
	luge_writers_init();
	luge_features = features;
	LUGE_TELL_FEATURES(init);
}

static void prepare(void)
{
	const int saved_errno = errno;
	intptr_t local_offset = 0;

	luge_note_standard_error();
	process.is_second_copy = luge_is_second_copy();
	if (!process.is_second_copy && !(process.os_error = luge_os_init(&local_offset))) {
		init_layers(local_offset);
		pthread_atfork(before_fork, unlock_after_fork, after_fork_in_child);
		process.is_prepared = true;
		luge_watch_images();
	}
	errno = saved_errno;
}

int luge_prepare(void)
{
	if (!process.is_prepared)
		pthread_once(&process.preparation, prepare);
	if (process.is_prepared)
		return 0;
	if (process.os_error == -ENOEXEC)
		return luge_fail(-ENOTSUP,
				 "on musl the runtime cannot come in through dlopen(): link "
				 "it into the program, or preload it");
	if (!process.is_second_copy)
		return luge_fail(
			-ENOTSUP,
			"this system's threads have no place where luge can keep its state");
	return luge_fail(-EBUSY, "another copy of the runtime is in charge of this process: link "
				 "the shared runtime, or export luge_* from the program");
}

static void start_from_environment(void)
{
	const int error = luge_prepare();
	luge_signals signals;

	if (!error) {
		luge_start_from_environment();
	} else if (error != -EBUSY) { /* another copy of the runtime acts on the variable itself */
		luge_os_block_signals(&signals);
		luge_warn("%s; the program runs untraced", luge_error());
		luge_os_restore_signals(&signals);
	}
}

/* A process that asks for no tracing is left as it is: the runtime is not even prepared. Nor does
 * attaching wake a request that has lain in the environment for want of a runtime. */
static void boot(const void *initialising)
{
	const int saved_errno = errno;

	if (process.has_booted)
		return;
	process.has_booted = true;
	if (luge_environment_has_options() && !luge_is_being_attached())
		start_from_environment();
	for (const struct luge_feature *const *each = features; *each; each++)
		if ((*each)->wants_boot && (*each)->wants_boot() && !luge_is_being_attached() &&
		    !luge_prepare())
			(*each)->boot(initialising);
	errno = saved_errno;
}

/* This and the destructor have names by which the command knows them in a program without sleds. */
__attribute__((constructor(OUTERMOST))) static void luge_construct(void)
{
	boot(NULL);
}

void luge_image_loaded(const void *address)
{
	/* The constructors of the program's libraries run ahead of ours. They are traced too, as
	 * soon as the C library has set up the environment. */
	if (luge_os_environment_slot(""))
		boot(address);
	if (process.is_prepared)
		luge_loading_catch_up(address);
}

__attribute__((destructor(OUTERMOST))) static void luge_destruct(void)
{
	struct luge_lock_hold hold;

	if (!process.is_prepared)
		return;
	luge_lock(&hold);
	LUGE_TELL_FEATURES(exiting);
	for (size_t slot = 0; slot < LUGE_SLOTS; slot++)
		luge_session_exiting(&luge_recordings.slots[slot]);
	luge_unlock(&hold);
}
