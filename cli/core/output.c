#include "cli/core/output.h"

#include "cli/core/memory.h"
#include "cli/core/message.h"
#include "cli/core/terminal.h"

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *shown_path = "the output";
static char *final_path;
static char *volatile draft_path;

static void remove_draft(void)
{
	if (draft_path)
		unlink(draft_path);
}

static void remove_draft_and_die(int number)
{
	remove_draft();
	signal(number, SIG_DFL);
	raise(number);
}

static _Noreturn void fail_to_write(void)
{
	if (errno == EPIPE)
		exit(EXIT_DONE);
	fail("cannot write %s: %s", shown_path, strerror(errno));
}

static FILE *open_draft(const char *path)
{
	static const int endings[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };
	const mode_t mask = umask(0);

	umask(mask);
	atexit(remove_draft);
	for (size_t at = 0; at < sizeof endings / sizeof *endings; at++)
		if (signal(endings[at], remove_draft_and_die) == SIG_IGN)
			signal(endings[at], SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);

	/* Through a symbolic link, it is the target that gets replaced. */
	final_path = realpath(path, NULL);
	if (!final_path)
		final_path = format_text("%s", path);

	char *draft = format_text("%s.XXXXXX", final_path);
	const int descriptor = mkstemp(draft);

	draft_path = draft;
	if (descriptor < 0)
		return NULL;
	fchmod(descriptor, 0666 & ~mask);
	return fdopen(descriptor, "w");
}

FILE *output_open(const char *path)
{
	struct stat status;

	if (!path || !strcmp(path, "-")) {
		progress_yield_to_output();
		return stdout;
	}
	shown_path = path;

	const bool is_special = !stat(path, &status) && !S_ISREG(status.st_mode);
	FILE *out = is_special ? fopen(path, "w") : open_draft(path);

	if (!out)
		fail_to_write();
	return out;
}

void output_check(FILE *out)
{
	if (ferror(out))
		fail_to_write();
}

void output_finish(FILE *out)
{
	char *draft = draft_path;

	progress_clear();
	fflush(out);
	output_check(out);
	if ((out != stdout && fclose(out)) || (draft && rename(draft, final_path)))
		fail_to_write();
	draft_path = NULL;
	free(draft);
	free(final_path);
	final_path = NULL;
}
