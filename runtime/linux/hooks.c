/* os.h for Linux: the two calls of the program that a recording has to hear of. */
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
luge_callee *luge_before_vfork(void);

/* The child will run on this thread's memory, so until the parent is seen again each event has to
 * ask which of them it is. */
luge_callee *luge_before_vfork(void)
{
	struct luge_local *local = luge_os_local();

	local->vforking = true;
	local->fast_epoch = 0;
	return real_vfork;
}

void luge_os_hook_calls(void)
{
	static const struct luge_import imports[] = {
		{ "vfork", luge_cpu_vfork, &real_vfork },
		{ "pthread_setname_np", (luge_callee *)set_name,
		  (luge_callee *volatile *)&real_set_name },
	};

	if (!real_vfork) {
		real_set_name = pthread_setname_np;
		/* NOLINTNEXTLINE(bugprone-unsafe-functions,cert-msc*): it is the program that calls
		 * it */
		real_vfork = (luge_callee *)vfork;
	}
	luge_imports_redirect(imports, sizeof imports / sizeof *imports, true);
}
