#include "reader/index/file_access.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void let_go(void *memory)
{
	struct file_access *access = memory;

	if (access->file)
		close(access->descriptor);
	access->file = NULL;
}

struct file_access *file_access_create(struct pool *pool)
{
	struct file_access *access = pool_allocate(pool, 1, sizeof *access);

	access->pool = pool;
	pool_set_cleanup(access, let_go);
	return access;
}

int file_access_descriptor(struct file_access *access, const struct trace_file *file,
			   const struct block *block)
{
	struct stat status;

	if (block_descriptor(file, block) >= 0)
		return block_descriptor(file, block);
	if (access->file == file)
		return access->descriptor;
	let_go(access);
	access->descriptor = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (access->descriptor < 0)
		trap_fail(access->pool->trap, READ_BAD_FILE, "cannot open %s again: %s", file->path,
			  strerror(errno));
	access->file = file;
	if (!fstat(access->descriptor, &status) && (uint64_t)status.st_dev == file->device &&
	    status.st_ino == file->inode)
		return access->descriptor;
	let_go(access);
	trap_fail(access->pool->trap, READ_BAD_FILE, "%s was replaced while it was being read",
		  file->path);
}
