#include "reader/base/scratch.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *folder(void)
{
	const char *chosen = getenv("TMPDIR");

	return chosen && *chosen ? chosen : "/tmp";
}

static _Noreturn void fail_to_write(const struct scratch *scratch, int cause)
{
	trap_fail(scratch->pool->trap, READ_NO_SCRATCH, "cannot write a temporary file in %s: %s",
		  folder(), strerror(cause));
}

static void close_stream(void *scratch)
{
	fclose(((struct scratch *)scratch)->stream);
}

struct scratch *scratch_open(struct pool *pool)
{
	struct scratch *scratch = pool_allocate(pool, 1, sizeof *scratch);
	char *path = pool_format(pool, "%s/luge.XXXXXX", folder());
	const int descriptor = mkstemp(path);

	scratch->pool = pool;
	if (descriptor < 0)
		fail_to_write(scratch, errno);
	scratch->stream = unlink(path) ? NULL : fdopen(descriptor, "w+");
	if (!scratch->stream) {
		const int cause = errno;

		close(descriptor);
		fail_to_write(scratch, cause);
	}
	pool_set_cleanup(scratch, close_stream);
	pool_free(path);
	return scratch;
}

void scratch_write(struct scratch *scratch, const void *bytes, size_t size)
{
	if (size && fwrite(bytes, size, 1, scratch->stream) != 1)
		fail_to_write(scratch, errno);
}

void scratch_flush(struct scratch *scratch)
{
	if (fflush(scratch->stream))
		fail_to_write(scratch, errno);
}

FILE *scratch_keep(struct scratch *scratch)
{
	FILE *stream = scratch->stream;

	scratch_flush(scratch);
	pool_set_cleanup(scratch, NULL);
	pool_free(scratch);
	return stream;
}
