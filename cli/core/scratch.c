#include "cli/core/scratch.h"

#include "cli/core/memory.h"
#include "cli/core/message.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *folder(void)
{
	const char *chosen = getenv("TMPDIR");

	return chosen && *chosen ? chosen : "/tmp";
}

static _Noreturn void fail_to_write(void)
{
	const int cause = errno;

	fail("cannot write a temporary file in %s: %s", folder(), strerror(cause));
}

FILE *scratch_open(void)
{
	char *path = format_text("%s/luge.XXXXXX", folder());
	const int descriptor = mkstemp(path);
	FILE *file = descriptor < 0 || unlink(path) ? NULL : fdopen(descriptor, "w+");

	if (!file)
		fail_to_write();
	free(path);
	return file;
}

void scratch_write(FILE *file, const void *bytes, size_t size)
{
	if (size && fwrite(bytes, size, 1, file) != 1)
		fail_to_write();
}

void scratch_flush(FILE *file)
{
	if (fflush(file))
		fail_to_write();
}
