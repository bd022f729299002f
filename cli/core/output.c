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

/* The one open output. It is global because a signal or exit() must find the temporary file. */
static struct {
	const char *shown_path;
	char *final_path;
	char *volatile temporary_path;
} output = { .shown_path = "the output" };

static void remove_temporary(void)
{
	if (output.temporary_path)
		unlink(output.temporary_path);
}

static void remove_temporary_and_die(int number)
{
	remove_temporary();
	signal(number, SIG_DFL);
	raise(number);
}

static _Noreturn void fail_to_write(void)
{
	if (errno == EPIPE)
		exit(EXIT_DONE);
	fail("cannot write %s: %s", output.shown_path, strerror(errno));
}

static FILE *open_temporary(const char *path)
{
	static const int endings[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };
	const mode_t mask = umask(0);

	umask(mask);
	atexit(remove_temporary);
	for (size_t at = 0; at < sizeof endings / sizeof *endings; at++)
		if (signal(endings[at], remove_temporary_and_die) == SIG_IGN)
			signal(endings[at], SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);

	/* Through a symbolic link, it is the target that gets replaced. */
	output.final_path = realpath(path, NULL);
	if (!output.final_path)
		output.final_path = format_text("%s", path);

	char *temporary = format_text("%s.XXXXXX", output.final_path);
	const int descriptor = mkstemp(temporary);

	output.temporary_path = temporary;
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
	output.shown_path = path;

	const bool is_special = !stat(path, &status) && !S_ISREG(status.st_mode);
	FILE *out = is_special ? fopen(path, "w") : open_temporary(path);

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
	char *temporary = output.temporary_path;

	progress_clear();
	fflush(out);
	output_check(out);
	if ((out != stdout && fclose(out)) || (temporary && rename(temporary, output.final_path)))
		fail_to_write();
	output.temporary_path = NULL;
	free(temporary);
	free(output.final_path);
	output.final_path = NULL;
}
