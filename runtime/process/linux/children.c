#include "runtime/process/linux/children.h"

#include "common/path.h"
#include "runtime/base/error.h"
#include "runtime/base/guard.h"
#include "runtime/port/linux/exits.h"
#include "runtime/record/recording.h"
#include "runtime/registry/thread.h"

#include <string.h>
#include <sys/stat.h>

#define LEFT_RUN "%s is not traced%s: it was given an environment without %s"

static bool is_preloaded;

static const char *value_in(char *const *environment, const char *prefix)
{
	for (; environment && *environment; environment++)
		if (!strncmp(*environment, prefix, strlen(prefix)))
			return *environment + strlen(prefix);
	return NULL;
}

static bool preloads_runtime(char *const *environment)
{
	const char *libraries = value_in(environment, "LD_PRELOAD=");

	return libraries && strstr(libraries, "libluge");
}

/* Only the run's first is named, since a server may start one for each request. Relaxed: the flag
 * guards no other data. */
static bool is_first_to_leave(struct luge_recording *recording)
{
	return !(__atomic_fetch_or(&recording->file.header->flags, LUGE_FILE_CHILD_LEFT,
				   __ATOMIC_RELAXED) &
		 LUGE_FILE_CHILD_LEFT);
}

/* A child of vfork shares the recording with its parent but not the descriptors, so it must not
 * write to the file. Readers then have only the flag. */
static void report(struct luge_recording *recording, const char *program, bool has_options)
{
	const char *name = base_name(program);
	const char *unless = has_options ? ", unless it links the runtime" : "";
	const char *lacking = has_options ? "luge's LD_PRELOAD" : "LUGE_OPTIONS";

	if (luge_os_process_id() == luge_process_id() && luge_os_may(LUGE_CALLS_STORE))
		luge_recording_warn(recording, LEFT_RUN, name, unless, lacking);
	else if (!recording->file.run_key)
		luge_warn(LEFT_RUN, name, unless, lacking);
}

/* As are the first few that a shell tries along its PATH. */
static bool is_missing(const char *program)
{
	struct stat status;

	return *program == '/' && luge_os_may(LUGE_CALLS_STORE) && stat(program, &status);
}

/* An empty or different LUGE_OPTIONS is a choice, and draws no warning. */
static void check_environment(const char *program, char *const *environment)
{
	const char *options = value_in(environment, "LUGE_OPTIONS=");
	struct luge_recording *own = luge_own_recording();
	struct luge_guard guard;

	if (options && (!*options || !is_preloaded || preloads_runtime(environment)))
		return;
	luge_guard_enter(&guard);
	if (luge_recording_acquire() && own->is_open && own->options.run_id &&
	    !is_missing(program) && is_first_to_leave(own))
		report(own, program, options);
	luge_recording_release();
	luge_guard_leave(&guard);
}

void luge_children_watch(void)
{
	is_preloaded = preloads_runtime(luge_os_environment());
	luge_watch_new_programs(check_environment);
}
