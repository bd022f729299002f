#include "cli/attach/attach.h"

#include "cli/attach/linux/connection.h"
#include "cli/attach/linux/library.h"
#include "cli/attach/linux/own_thread.h"
#include "cli/attach/linux/seccomp.h"
#include "cli/attach/linux/tracer.h"
#include "cli/core/locate.h"

struct request {
	pid_t pid;
	const char *runtime_path;
};

/* All that can be refused is, before anything in the process changes. */
static int attach(void *context)
{
	static struct target target;
	const struct request *request = context;
	struct library runtime;

	tracer_limit_time(
		"it does not get on, as when it is frozen, waits for a disk or is stuck in "
		"dlopen: try again once it runs");
	target_examine(&target, request->pid);

	const bool lacks_runtime = !target_attach_function(&target);

	if (lacks_runtime)
		runtime = library_examine(&target, request->runtime_path);
	seccomp_check(request->pid);

	struct loan *loan = own_thread_start(&target);

	if (lacks_runtime) {
		library_load(&runtime, loan);
		target_list_images(&target);
	}

	const uint64_t function = target_attach_function(&target);

	if (!function)
		tracer_fail("%s is not luge's runtime: install luge again", request->runtime_path);

	const struct connection connection = connection_make(loan);

	LOAN_CALL(loan, function, (uint64_t)connection.inner);
	loan_end(loan);
	return connection.own;
}

const char *process_attach(pid_t pid, int *channel)
{
	struct request request = { pid, locate_library(LUGE_SHARED_LIBRARY) };

	return tracer_run(attach, &request, channel);
}
