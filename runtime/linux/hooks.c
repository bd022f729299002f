/* os.h for Linux: the calls of the program that a recording has to hear of. */
#include "runtime/engine.h"
#include "runtime/linux/imports.h"
#include "runtime/os.h"
#include "runtime/thread.h"

#include <unistd.h>

/* Taken before any table is rewritten, which may be our own image's too. */
static int (*volatile real_set_name)(pthread_t thread, const char *name);
static luge_callee *volatile real_vfork;

static int set_name(pthread_t thread, const char *name)
{
	const int error = real_set_name(thread, name);

	if (!error)
		luge_thread_renamed(thread);
	return error;
}

/* In vfork.S. It stands in for vfork: it calls luge_before_vfork(), then jumps where that says. */
void luge_cpu_vfork(void);
luge_callee *luge_before_vfork(void); /* NOLINT(misc-use-internal-linkage) */

/* The child will run on this thread's memory, so until the parent is seen again each event has to
 * ask which of them it is. */
luge_callee *luge_before_vfork(void)
{
	struct luge_local *local = luge_os_local();

	local->vforking = true;
	local->fast_epoch = 0;
	return real_vfork;
}

/* A daemon closes every descriptor and then gives up its rights. This is the last moment at which
 * the trace can be opened again. */
static void hold_file(void)
{
	struct luge_quiet quiet;

	luge_quiet_begin(&quiet);
	luge_engine_notice_fork();

	struct luge_recording *recording = luge_recording_acquire();

	if (recording && (uint32_t)getpid() == luge_process_id())
		luge_file_descriptor(&recording->file);
	luge_recording_release();
	luge_quiet_end(&quiet);
}

#define HOLD_FILE_BEFORE(name, parameters, ...)        \
	static __typeof__(name) *volatile real_##name; \
	static int held_##name parameters              \
	{                                              \
		hold_file();                           \
		return real_##name(__VA_ARGS__);       \
	}

HOLD_FILE_BEFORE(setuid, (uid_t user), user)
HOLD_FILE_BEFORE(seteuid, (uid_t user), user)
HOLD_FILE_BEFORE(setreuid, (uid_t real, uid_t effective), real, effective)
HOLD_FILE_BEFORE(setresuid, (uid_t real, uid_t effective, uid_t saved), real, effective, saved)
HOLD_FILE_BEFORE(chroot, (const char *path), path)

#define HELD(name) { #name, (luge_callee *)held_##name, (luge_callee *volatile *)&real_##name }

void luge_os_hook_calls(void)
{
	static const struct luge_import imports[] = {
		{ "vfork", luge_cpu_vfork, &real_vfork },
		{ "pthread_setname_np", (luge_callee *)set_name,
		  (luge_callee *volatile *)&real_set_name },
		HELD(setuid),
		HELD(seteuid),
		HELD(setreuid),
		HELD(setresuid),
		HELD(chroot),
	};

	if (!real_vfork) {
		real_set_name = pthread_setname_np;
		real_setuid = setuid;
		real_seteuid = seteuid;
		real_setreuid = setreuid;
		real_setresuid = setresuid;
		real_chroot = chroot;
		/* NOLINTNEXTLINE(bugprone-unsafe-functions,cert-msc*): the program calls it */
		real_vfork = (luge_callee *)vfork;
	}
	luge_imports_redirect(imports, sizeof imports / sizeof *imports, true);
}
