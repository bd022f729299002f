#include "runtime/xray/logs/file.h"

#include "common/new_trace.h"
#include "runtime/base/clock.h"
#include "runtime/base/contract.h"
#include "runtime/base/error.h"
#include "runtime/base/guard.h"
#include "runtime/store/file.h"
#include "runtime/xray/message.h"
#include "runtime/xray/settings.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct luge_llvm_header luge_xray_header(enum luge_llvm_log_type type)
{
	return luge_llvm_header(type, (uint64_t)(luge_clock_ticks_per_ns() * 1e9));
}

bool luge_xray_file_create(struct luge_xray_file *file)
{
	const struct luge_xray_options *options = luge_xray_settings();
	char folder[PATH_MAX];
	const bool has_folder =
		*options->logfile_base != '/' && getcwd(folder, sizeof folder) == folder;
	char *name = file->path +
		     (has_folder ? snprintf(file->path, sizeof file->path, "%s/", folder) : 0);

	snprintf(name, LUGE_XRAY_TEXT + NAME_MAX, "%s%.200s.XXXXXX", options->logfile_base,
		 luge_xray_program_name());

	const int fd = mkostemp(name, O_APPEND | O_CLOEXEC);

	file->has_failed = fd < 0;
	if (fd < 0) {
		luge_xray_say("XRay: Failed opening temporary file '%s'; not logging events.",
			      name);
		return false;
	}
	luge_descriptor_watch(&file->descriptor, luge_descriptor_raise(fd));
	if (options->verbosity)
		luge_xray_say("XRay: Log file in '%s'", name);
	return true;
}

static int open_again(const struct luge_xray_file *file, int flags)
{
	const int fd = open(file->path, O_WRONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | flags);

	if (fd < 0 || luge_descriptor_is(&file->descriptor, fd))
		return fd;
	close(fd);
	return -1;
}

static enum luge_loss append_to(int fd, const void *bytes, size_t size, size_t unit)
{
	struct stat before;
	struct stat after;

	if (fd < 0 || fstat(fd, &before))
		return LUGE_LOSS_NO_ACCESS;
	if (!luge_within_size_limit((uint64_t)before.st_size + size))
		return LUGE_LOSS_SIZE_LIMIT;

	const ssize_t written = write(fd, bytes, size);

	if (written == (ssize_t)size)
		return LUGE_LOSS_NONE;
	if (written < 0 && errno != ENOSPC && errno != EDQUOT)
		return errno == EBADF ? LUGE_LOSS_NO_ACCESS : LUGE_LOSS_IO_ERROR;
	/* llvm-xray refuses the whole of a file whose end is cut. */
	if (fstat(fd, &after) ||
	    ftruncate(fd, unit ? after.st_size - after.st_size % (off_t)unit : before.st_size))
		return LUGE_LOSS_IO_ERROR;
	return LUGE_LOSS_DISK_FULL;
}

/* If the program has closed our descriptor, the file is opened for this write alone. */
bool luge_xray_file_append(struct luge_xray_file *file, const void *bytes, size_t size, size_t unit)
{
	LUGE_ASSERT(luge_is_guarded());
	if (file->has_failed)
		return false;

	enum luge_loss loss = LUGE_LOSS_NO_ACCESS;

	for (int i = 0; loss == LUGE_LOSS_NO_ACCESS && i < LUGE_DESCRIPTOR_TRIES; i++) {
		const int kept = luge_descriptor_get(&file->descriptor);
		const int fd = kept >= 0 ? kept : open_again(file, O_APPEND);

		loss = append_to(fd, bytes, size, unit);
		if (fd != kept)
			close(fd);
	}
	if (loss && !atomic_exchange(&file->has_failed, true))
		luge_warn("the XRay log '%.300s' is incomplete: %s", file->path,
			  luge_loss_text(loss));
	return !loss;
}

/* The file is opened again, since the descriptor that is kept can only append. */
void luge_xray_file_replace_header(struct luge_xray_file *file, struct luge_llvm_header header)
{
	LUGE_ASSERT(luge_is_guarded());

	const int fd = luge_within_size_limit(sizeof header) ? open_again(file, 0) : -1;

	if (fd < 0)
		return;
	while (write(fd, &header, sizeof header) < 0 && errno == EINTR)
		continue;
	close(fd);
}
