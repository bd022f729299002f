/* Starts the command, supervises it, and prints the summary. */
#include "cli/core/memory.h"
#include "cli/core/message.h"
#include "cli/core/program.h"
#include "cli/inspect/diagnose.h"
#include "cli/record/path.h"
#include "cli/record/preload.h"
#include "cli/record/record.h"
#include "cli/record/summary.h"
#include "cli/record/supervise.h"
#include "cli/record/terminal_signals.h"
#include "common/channel.h"
#include "common/clock.h"
#include "common/format.h"
#include "common/new_trace.h"
#include "common/same_file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127, EXIT_BY_SIGNAL = 128 };

/* The file is named after the child's pid, so the child exists first, and waits to be told the
 * options. It leaves if the file could not be made. */
_Noreturn static void become_command(int gate, char **command)
{
	static char options[LUGE_OPTIONS_TEXT];
	size_t size = 0;
	ssize_t got;

	while ((got = read(gate, options + size, sizeof options - 1 - size)) > 0)
		size += (size_t)got;
	if (!size)
		_exit(EXIT_FAILED);
	close(gate);
	setenv("LUGE_OPTIONS", options, 1);
	execvp(command[0], command);

	const int error = errno;

	remark("cannot run '%s': %s", command[0], strerror(error));
	_exit(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

/* Returns 0 if it can be run. It comes first, so that a typo does not displace the last trace. */
static int check_command(const char *name)
{
	char *path = program_find(name);
	const bool exists = path && !access(path, F_OK);
	const bool can_run = exists && program_is_runnable(path);
	const bool is_barred =
		can_run && !strcmp(LUGE_HOST_OS, "darwin") && !diagnose_before_running(path);

	free(path);
	if (can_run)
		return is_barred ? EXIT_CANNOT_RUN : 0;
	remark("cannot run '%s': %s", name, exists ? "it is not executable" : "no such command");
	return exists ? EXIT_CANNOT_RUN : EXIT_NOT_FOUND;
}

static void send_options(int gate, struct luge_options *options, const struct luge_new_trace *trace)
{
	static char text[LUGE_OPTIONS_TEXT];
	char problem[LUGE_PROBLEM_SIZE];

	options->run_id = trace->run_id;
	if (!luge_options_set(options, LUGE_OPTION_OUTPUT, trace->path, problem) ||
	    !luge_options_format(options, true, text, sizeof text))
		fail("the options are too long");
	for (size_t sent = 0, size = strlen(text); sent < size;) {
		const ssize_t more = write(gate, text + sent, size - sent);

		if (more < 0 && errno != EINTR)
			break;
		sent += more < 0 ? 0 : (size_t)more;
	}
	close(gate);
}

static bool leads_to(const char *path, int fd)
{
	struct stat named;
	struct stat held;

	return !stat(path, &named) && !fstat(fd, &held) && is_same_file(&named, &held);
}

/* When the first process joined the run, or 0 if none did. */
static uint64_t first_join_ns(int fd)
{
	struct luge_file_header header;

	if (pread(fd, &header, sizeof header, 0) != sizeof header || !header.last_serial)
		return 0;
	return header.start.ns;
}

static void withdraw(const struct luge_new_trace *trace)
{
	luge_new_trace_undo(trace);
	remark("no trace was written: nothing with sleds ran");
}

static void explain_absence(const char *program, bool is_preloaded)
{
	if (!is_preloaded)
		remark("the trace is empty: the runtime was not preloaded");
	else if (!diagnose_program(program))
		remark("the trace is empty: the runtime never started. Either %s ended while it "
		       "was being loaded, or it ignores preloading, as one with file capabilities "
		       "does",
		       program);
}

/* The first release moves a file to FILE.old even while it is being written. */
static void sum_up(const struct luge_new_trace *trace, const char *program, bool is_preloaded,
		   struct run_time time)
{
	char *old = format_text("%s" LUGE_OLD_SUFFIX, trace->path);
	const char *path = path_from_here(leads_to(old, trace->fd) ? old : trace->path);
	const bool is_there = leads_to(path, trace->fd);
	const bool was_joined = first_join_ns(trace->fd);

	/* Or the summary would take this command for a writer. */
	close(trace->fd);
	if (!is_there)
		remark("%s was moved or replaced while the program ran", path);
	else if (was_joined)
		summary_print(path, time);
	else
		explain_absence(program, is_preloaded);
	free(old);
}

static uint64_t children_cpu_ns(void)
{
	struct rusage usage = { 0 };

	getrusage(RUSAGE_CHILDREN, &usage);
	return (uint64_t)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000000000 +
	       (uint64_t)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1000;
}

static int run(struct luge_options *options, char **command, bool is_builder)
{
	const int refusal = check_command(command[0]);
	char problem[LUGE_PROBLEM_SIZE];
	struct luge_new_trace trace;
	int gate[2];

	if (refusal)
		return refusal;

	const bool is_preloaded = preload_runtime();

	terminal_signals_prepare();
	if (pipe(gate))
		fail("cannot start the program: %s", strerror(errno));

	const pid_t child = supervise_fork();

	close(gate[child ? 0 : 1]);
	if (!child)
		become_command(gate[0], command);
	if (luge_new_trace(&trace, luge_options_output(options), child, problem)) {
		close(gate[1]);
		waitpid(child, NULL, 0);
		fail("%s", problem);
	}
	path_remark_if_beside(&trace);

	struct planner planner = { .options = options };
	const struct offer offer = { luge_channel_listen(LUGE_CHANNEL_RUN, trace.run_id),
				     luge_random_id(), trace.fd, &planner };
	const uint64_t start = luge_monotonic_ns();
	const uint64_t cpu_before = children_cpu_ns();

	options->run_key = offer.key;
	send_options(gate[1], options, &trace);

	const int status = supervise(child, &offer);
	const uint64_t began = is_builder ? first_join_ns(trace.fd) : start + planner.answering_ns;

	planner_finish(&planner);
	if (began)
		sum_up(&trace, command[0], is_preloaded,
		       (struct run_time){ luge_monotonic_ns() - began,
					  is_builder ? 0 : children_cpu_ns() - cpu_before });
	else
		withdraw(&trace);
	return WIFSIGNALED(status) ? EXIT_BY_SIGNAL + WTERMSIG(status) : WEXITSTATUS(status);
}

int record_run(struct luge_options *options, char **command)
{
	return run(options, command, false);
}

int record_run_builder(struct luge_options *options, char **command)
{
	options->sleds_only = true;
	return run(options, command, true);
}
