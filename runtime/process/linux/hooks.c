#include "runtime/process/hooks.h"

#include "patcher/image/images.h"
#include "runtime/base/fork.h"
#include "runtime/base/guard.h"
#include "runtime/port/linux/imports.h"
#include "runtime/process/linux/bus_error.h"
#include "runtime/process/linux/children.h"
#include "runtime/process/linux/dlopen.h"
#include "runtime/process/linux/rejoin.h"
#include "runtime/process/linux/sandbox.h"
#include "runtime/record/thread_info.h"
#include "runtime/store/mappings.h"

#include <sys/prctl.h>
#include <unistd.h>

/* The functions that read or set a signal's disposition. Each takes the signal, and two more words
 * at most. They are declared under other names, since the headers hide or deprecate some. */
typedef long disposer(long signal, long a, long b);

/* clang-format off */
#define DISPOSERS(X) \
	X(sigaction) X(signal) X(bsd_signal) X(ssignal) X(sysv_signal) X(__sysv_signal) \
	X(sigset) X(sigignore) X(siginterrupt)
/* clang-format on */

/* Weak, since musl lacks some. */
#define DECLARE(name) disposer libc_##name __asm__(#name) __attribute__((weak));
#define FIELD(name) disposer *name;

DISPOSERS(DECLARE)

/* CPU/hooks.S jumps through it. */
/* NOLINTNEXTLINE(misc-use-internal-linkage) */
long (*volatile luge_real_syscall)(long number, ...);

/* Taken before any table is rewritten, which may be our own image's too. */
static struct {
	int (*pthread_setname_np)(pthread_t handle, const char *name);
	int (*setuid)(uid_t user);
	int (*seteuid)(uid_t user);
	int (*setreuid)(uid_t user, uid_t effective);
	int (*setresuid)(uid_t user, uid_t effective, uid_t saved);
	int (*chroot)(const char *path);
	int (*prctl)(int option, ...);
	luge_callee *vfork;
	DISPOSERS(FIELD)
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
	local->tick = LUGE_NO_TICK;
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

	if (recording && luge_os_process_id() == luge_process_id())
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

static int hooked_prctl(int option, long a, long b, long c, long d)
{
	struct luge_sandbox sandbox = { .number = SYS_prctl, .arguments = { option, a, b } };

	luge_sandbox_prepare(&sandbox);

	const int result = real.prctl(option, a, b, c, d);

	luge_sandbox_conclude(&sandbox, result);
	return result;
}

static long dispose(disposer *function, long signal, long a, long b)
{
	struct luge_bus_access access;

	if ((int)signal != SIGBUS)
		return function(signal, a, b);
	luge_bus_errors_step_aside(&access);

	const long result = function(signal, a, b);

	luge_bus_errors_step_back(&access);
	return result;
}

#define DEFINE_DISPOSER(name)                                  \
	static long hooked_##name(long signal, long a, long b) \
	{                                                      \
		return dispose(real.name, signal, a, b);       \
	}

DISPOSERS(DEFINE_DISPOSER)

/* In CPU/hooks.S. It sends prctl, seccomp and rt_sigaction here, none of which takes a sixth
 * argument. It jumps to luge_futex_wrapper for a futex, and to syscall() itself for the rest. */
void luge_hooked_syscall(void);
/* NOLINTNEXTLINE(misc-use-internal-linkage) */
long luge_watched_syscall(long number, long a, long b, long c, long d, long e);

long luge_watched_syscall(long number, long a, long b, long c, long d, long e)
{
	struct luge_sandbox sandbox = { .number = (int)number, .arguments = { a, b, c } };
	const bool is_sandbox = (int)number != SYS_rt_sigaction;
	const bool is_bus = !is_sandbox && (int)a == SIGBUS;
	struct luge_bus_access access;

	if (is_bus)
		luge_bus_errors_step_aside(&access);
	if (is_sandbox)
		luge_sandbox_prepare(&sandbox);

	const long result = luge_real_syscall(number, a, b, c, d, e, 0L);

	if (is_sandbox)
		luge_sandbox_conclude(&sandbox, result);
	if (is_bus)
		luge_bus_errors_step_back(&access);
	return result;
}

#define IMPORT(name) { #name, (luge_callee *)hooked_##name, (luge_callee *volatile *)&real.name }

#define IMPORT_ROW(name) IMPORT(name),
#define NOTE_REAL(name) real.name = libc_##name;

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
		IMPORT(prctl),
		{ "syscall", luge_hooked_syscall, (luge_callee *volatile *)&luge_real_syscall },
		DISPOSERS(IMPORT_ROW)
	};
	static struct luge_imports_state state;

	if (!active)
		return;
	if (!real.vfork) {
		real.pthread_setname_np = pthread_setname_np;
		real.setuid = setuid;
		real.seteuid = seteuid;
		real.setreuid = setreuid;
		real.setresuid = setresuid;
		real.chroot = chroot;
		real.prctl = prctl;
		luge_real_syscall = syscall;
		DISPOSERS(NOTE_REAL)
		/* NOLINTNEXTLINE(bugprone-unsafe-functions,cert-msc*): the program calls it */
		real.vfork = (luge_callee *)vfork;
	}
	luge_imports_redirect(&state, imports, sizeof imports / sizeof *imports, true);
	luge_dlopen_hook();
}

static void image_loaded(const void *address)
{
	(void)address;
	hook_calls(luge_recordings.active);
}

#define IS_IN_IMAGE(name) || luge_range_holds(image->span, (uintptr_t)real.name)

/* Calls that stay within the program go through no table. */
static void look_for_disposers(const struct luge_image *image, void *is_hooked)
{
	if (image->is_program && (false DISPOSERS(IS_IN_IMAGE)))
		*(bool *)is_hooked = false;
}

static void active_changed(struct luge_recording *active)
{
	bool is_hooked = true;

	hook_calls(active);
	luge_images_each(look_for_disposers, &is_hooked);
	luge_bus_errors_serve(active, is_hooked);
}

static void block_replaced(struct luge_recording *recording, bool is_new)
{
	if (is_new)
		luge_bus_errors_check_thread(recording);
}

static void init(void)
{
	luge_dlopen_init();
	luge_children_watch();
}

static void forked(void)
{
	luge_mappings_forked();
	luge_bus_errors_forked();
}

const struct luge_feature luge_hooks_feature = {
	.init = init,
	.module_added = luge_dlopen_check_module,
	.exiting = luge_dlopen_exiting,
	.chores = luge_rejoin_if_cut_off,
	.image_loaded = image_loaded,
	.active_changed = active_changed,
	.block_replaced = block_replaced,
	.forked = forked,
};
