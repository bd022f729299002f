#include "runtime/process/hooks.h"

#include "runtime/base/fork.h"
#include "runtime/base/guard.h"
#include "runtime/port/linux/imports.h"
#include "runtime/record/thread_info.h"

#include <unistd.h>

/* Taken before any table is rewritten, which may be our own image's too. */
static struct {
	int (*pthread_setname_np)(pthread_t handle, const char *name);
	int (*setuid)(uid_t user);
	int (*seteuid)(uid_t user);
	int (*setreuid)(uid_t user, uid_t effective);
	int (*setresuid)(uid_t user, uid_t effective, uid_t saved);
	int (*chroot)(const char *path);
	luge_callee *vfork;
} volatile real;

static int hooked_pthread_setname_np(pthread_t handle, const char *name)
{
	const int error = real.pthread_setname_np(handle, name);
	struct luge_guard guard;

	if (error)
		return error;
	luge_guard_enter(&guard);
	luge_notice_fork();
	for (struct luge_thread *thread = luge_thread_first(); thread; thread = thread->next)
		if (!thread->is_ending && pthread_equal(thread->handle, handle))
			luge_thread_info_rename(thread);
	luge_guard_leave(&guard);
	return 0;
}

/* In CPU/hooks.S. It calls luge_before_vfork(), and jumps to the address that this returns. */
void luge_hooked_vfork(void);
luge_callee *luge_before_vfork(void); /* NOLINT(misc-use-internal-linkage) */

/* The child will run on this thread's memory, so until the parent is seen again each event has to
 * ask which of them it is. */
luge_callee *luge_before_vfork(void)
{
	struct luge_local *local = luge_os_local();

	local->vforking = true;
	local->fast_epoch = 0;
	return real.vfork;
}

/* A daemon closes every descriptor and then gives up its rights. This is the last moment at which
 * the trace can be opened again. */
static void reopen_file(void)
{
	struct luge_guard guard;

	luge_guard_enter(&guard);
	luge_notice_fork();

	struct luge_recording *recording = luge_recording_acquire();

	if (recording && (uint32_t)getpid() == luge_process_id())
		luge_file_descriptor(&recording->file);
	luge_recording_release();
	luge_guard_leave(&guard);
}

#define REOPEN_FILE_BEFORE(name, parameters, ...) \
	static int hooked_##name parameters       \
	{                                         \
		reopen_file();                    \
		return real.name(__VA_ARGS__);    \
	}

REOPEN_FILE_BEFORE(setuid, (uid_t user), user)
REOPEN_FILE_BEFORE(seteuid, (uid_t user), user)
REOPEN_FILE_BEFORE(setreuid, (uid_t user, uid_t effective), user, effective)
REOPEN_FILE_BEFORE(setresuid, (uid_t user, uid_t effective, uid_t saved), user, effective, saved)
REOPEN_FILE_BEFORE(chroot, (const char *path), path)

#define IMPORT(name) { #name, (luge_callee *)hooked_##name, (luge_callee *volatile *)&real.name }

/* The hooks stay once the recording has ended. */
static void hook_calls(struct luge_recording *active)
{
	static const struct luge_import imports[] = {
		{ "vfork", luge_hooked_vfork, &real.vfork },
		IMPORT(pthread_setname_np),
		IMPORT(setuid),
		IMPORT(seteuid),
		IMPORT(setreuid),
		IMPORT(setresuid),
		IMPORT(chroot),
	};

	if (!active)
		return;
	if (!real.vfork) {
		real.pthread_setname_np = pthread_setname_np;
		real.setuid = setuid;
		real.seteuid = seteuid;
		real.setreuid = setreuid;
		real.setresuid = setresuid;
		real.chroot = chroot;
		/* NOLINTNEXTLINE(bugprone-unsafe-functions,cert-msc*): the program calls it */
		real.vfork = (luge_callee *)vfork;
	}
	luge_imports_redirect(imports, sizeof imports / sizeof *imports, true);
}

static void image_loaded(const void *address)
{
	(void)address;
	hook_calls(luge_recordings.active);
}

const struct luge_feature luge_hooks_feature = { .image_loaded = image_loaded,
						 .active_changed = hook_calls };
