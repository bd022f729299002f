/* The lock is one of an open file description, which a mapping keeps alive. It is shared, so that
 * writers do not wait for each other, and on a local file system flock() does not see it. */
#include "common/writer_probe.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#define FS_OVERLAY 0x794c7630U
#define FS_NFS 0x6969U
#define FS_CIFS 0xff534d42U
#define FS_SMB2 0xfe534d42U

static uint32_t file_system_of(int fd)
{
	struct statfs status;

	return fstatfs(fd, &status) ? 0 : (uint32_t)status.f_type;
}

/* These make a lock on all bytes out of flock(), so a process that joins would wait for ever. */
static bool mixes_locks(uint32_t file_system)
{
	return file_system == FS_NFS || file_system == FS_CIFS || file_system == FS_SMB2;
}

void luge_trace_lock(int fd)
{
	struct flock lock = { .l_type = F_RDLCK, .l_whence = SEEK_SET, .l_len = 1 };

	if (!mixes_locks(file_system_of(fd)))
		fcntl(fd, F_OFD_SETLK, &lock);
}

enum luge_lock_state luge_trace_lock_state(int fd)
{
	const uint32_t file_system = file_system_of(fd);
	struct flock lock = { .l_type = F_WRLCK, .l_whence = SEEK_SET, .l_len = 1 };

	if (mixes_locks(file_system) || fcntl(fd, F_OFD_GETLK, &lock))
		return LUGE_LOCK_UNKNOWN;
	if (lock.l_type != F_UNLCK)
		return LUGE_LOCK_HELD;
	/* A mapping holds on to the file under the overlay, and not to the one that was locked. */
	return file_system == FS_OVERLAY ? LUGE_LOCK_UNKNOWN : LUGE_LOCK_FREE;
}

/* Whether a table in /proc has the inode's number, between `before` and a space. Returns -1 if it
 * cannot be read. */
static int lists_inode(const char *path, char before, ino_t inode)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC);
	char text[1024];
	char word[32];
	size_t matched = 0;

	if (fd < 0)
		return -1;
	snprintf(word, sizeof word, "%c%" PRIu64 " ", before, (uint64_t)inode);
	for (ssize_t got; word[matched] && (got = read(fd, text, sizeof text)) > 0;)
		for (ssize_t i = 0; i < got && word[matched]; i++)
			matched = text[i] == word[matched] ? matched + 1 : text[i] == before;
	close(fd);
	return !word[matched];
}

bool luge_inode_is_locked(ino_t inode)
{
	return lists_inode("/proc/locks", ':', inode) > 0;
}

bool luge_process_may_map(pid_t pid, int fd)
{
	struct stat status;
	char path[32];

	if (fstat(fd, &status))
		return false;
	snprintf(path, sizeof path, "/proc/%d/maps", (int)pid);
	return lists_inode(path, ' ', status.st_ino);
}
