#include "runtime/store/cut_off.h"

#include "common/new_trace.h"
#include "runtime/port/os.h"

#include <fcntl.h>
#include <unistd.h>

int luge_file_open_same(const struct luge_file *file)
{
	const int fd = open(file->path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);

	if (fd < 0 || luge_descriptor_is(&file->descriptor, fd))
		return fd;
	close(fd);
	return -1;
}

static enum luge_loss explain(const struct luge_file *file, int fd)
{
	struct luge_file_header header;

	if (pread(fd, &header, sizeof header, 0) != sizeof header ||
	    header.run_id != file->run_id || header.loss == LUGE_LOSS_TRUNCATED)
		return LUGE_LOSS_TRUNCATED;
	header.loss = luge_file_has_shrunk(file, fd) ? LUGE_LOSS_TRUNCATED : LUGE_LOSS_NO_PAGE;
	if (luge_within_size_limit(sizeof header))
		(void)!pwritev(fd, &(struct iovec){ &header.loss, sizeof header.loss }, 1,
			       offsetof(struct luge_file_header, loss));
	return header.loss;
}

enum luge_loss luge_file_explain_cut_off(const struct luge_file *file)
{
	const int kept =
		luge_os_may(LUGE_CALLS_STORE) ? luge_descriptor_get(&file->descriptor) : -1;
	const int fd =
		kept < 0 && luge_os_may(LUGE_CALLS_SET_UP) ? luge_file_open_same(file) : kept;
	const enum luge_loss loss = fd < 0 ? LUGE_LOSS_NO_PAGE : explain(file, fd);

	if (fd != kept)
		close(fd);
	return loss;
}
