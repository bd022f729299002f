#include "runtime/store/file.h"

#include "common/channel.h"
#include "common/new_trace.h"
#include "common/writer_probe.h"
#include "runtime/base/clock.h"
#include "runtime/base/contract.h"
#include "runtime/base/guard.h"
#include "runtime/store/arena.h"
#include "runtime/store/mappings.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	LOAN_TIMEOUT_MS = 2000,
	EXPECT_FROM = 1 << 20,
	EXPECT_AT_MOST = 4 << 20,
};

static bool read_header(int fd, struct luge_file_header *header)
{
	struct stat status;

	return !fstat(fd, &status) && S_ISREG(status.st_mode) &&
	       pread(fd, header, sizeof *header, 0) == sizeof *header &&
	       !memcmp(header->magic, LUGE_MAGIC, sizeof header->magic) && header->version &&
	       header->version <= LUGE_FORMAT_VERSION && header->end >= sizeof *header;
}

static int keep_if_of_run(const struct luge_file *file, int fd)
{
	struct luge_file_header header;

	if (fd < 0 || (read_header(fd, &header) && header.run_id == file->run_id))
		return fd;
	return close(fd) && errno == EBADF ? -EBADF : -ESTALE;
}

static int open_as(const void *file, const char *path)
{
	int fd = -EBADF;

	for (int i = 0; fd == -EBADF && i < LUGE_DESCRIPTOR_TRIES; i++) {
		fd = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
		fd = keep_if_of_run(file, fd < 0 ? -errno : fd);
	}
	return fd;
}

/* For a process that has changed its user or its root since the file was made. */
static int borrow(const struct luge_file *file)
{
	const int channel = luge_channel_connect(LUGE_CHANNEL_RUN, file->run_id);
	struct luge_message answer;
	char text[1];
	int fd = -1;

	if (channel < 0)
		return channel;
	if (!luge_channel_send(channel, LUGE_MESSAGE_BORROW, file->run_key, NULL, -1))
		luge_channel_receive(channel, &answer, text, sizeof text, &fd, LOAN_TIMEOUT_MS);
	close(channel);
	return keep_if_of_run(file, fd);
}

int luge_file_find(const struct luge_file *file)
{
	const int by_path = *file->path ? open_as(file, file->path) : -EBADF;
	int fd = by_path;

	if (fd < 0 && *file->path)
		fd = luge_trace_search(file->path, open_as, file);
	if (fd < 0 && file->run_key && luge_os_may(LUGE_CALLS_THREADS))
		fd = borrow(file);
	if (fd >= 0)
		luge_trace_lock(fd);
	return fd < 0 ? by_path : fd;
}

static bool map_over(const struct luge_file *file, void *pages, size_t size, int fd,
		     uint64_t offset)
{
	if (mmap(pages, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, (off_t)offset) !=
	    MAP_FAILED) {
		if (luge_mappings_add(file->mappings, pages, size, pages == file->header))
			return true;
		errno = EIO;
	}

	const int error = errno;

	luge_unmap_to_blank(pages, size);
	errno = error;
	return false;
}

int luge_file_open(struct luge_file *file, int fd)
{
	struct luge_file_header header;
	int error = 0;

	file->mappings = luge_mappings_open();
	if (!file->header)
		file->header = luge_os_allocate(sizeof header);
	if (!file->header)
		error = -ENOMEM;
	else if (!read_header(fd, &header))
		error = -EINVAL;
	else if (!map_over(file, file->header, sizeof header, fd, 0))
		error = -errno;
	if (error) {
		luge_mappings_close(file->mappings);
		close(fd);
		return error;
	}
	file->own_run = (struct luge_run_chunk){ 0 };
	file->run = &((struct luge_file_start *)file->header)->run;
	if (file->run->chunk.type != LUGE_CHUNK_RUN)
		file->run = &file->own_run;
	file->run_id = header.run_id;
	file->expected = 0;
	file->written = sizeof header;
	luge_descriptor_watch(&file->descriptor, luge_descriptor_raise(fd));
	return 0;
}

void luge_file_close(struct luge_file *file)
{
	luge_unmap_to_blank(file->header, sizeof *file->header);
	luge_mappings_close(file->mappings);
	file->mappings = 0;
	luge_descriptor_close(&file->descriptor);
}

bool luge_file_is_cut_off(const struct luge_file *file)
{
	return luge_mappings_are_cut_off(file->mappings);
}

enum luge_loss luge_file_obstacle(const struct luge_file *file)
{
	if (luge_file_is_cut_off(file))
		return LUGE_LOSS_NO_PAGE;
	return luge_os_may(LUGE_CALLS_STORE) ? LUGE_LOSS_NONE : LUGE_LOSS_SANDBOX;
}

bool luge_file_has_shrunk(const struct luge_file *file, int fd)
{
	const uint64_t written = file->written;
	struct stat status;

	return fd >= 0 && !fstat(fd, &status) && (uint64_t)status.st_size < written;
}

/* A write would make the file long again, and the mappings would then lead into a hole with no
 * fault to say so. If another process has done that, the header is blank or names the cause. */
static bool check(struct luge_file *file, bool has_shrunk)
{
	if (has_shrunk || !file->header->magic[0] || file->header->loss == LUGE_LOSS_TRUNCATED)
		luge_mappings_cut_off(file->mappings);
	return luge_file_is_cut_off(file);
}

bool luge_file_check(struct luge_file *file)
{
	return luge_file_obstacle(file)
		       ? luge_file_is_cut_off(file)
		       : check(file,
			       luge_file_has_shrunk(file, luge_descriptor_get(&file->descriptor)));
}

int luge_file_descriptor(struct luge_file *file)
{
	int known = file->descriptor.number;

	if (luge_file_obstacle(file))
		return -1;
	if (luge_descriptor_is(&file->descriptor, known))
		return known;
	if (!luge_os_may(LUGE_CALLS_SET_UP))
		return -1;

	int fd = luge_file_find(file);

	if (fd < 0)
		return -1;
	fd = luge_descriptor_raise(fd);
	/* Another thread may have opened it meanwhile, even under the old number. */
	if ((fd == known || !luge_descriptor_is(&file->descriptor, known)) &&
	    atomic_compare_exchange_strong(&file->descriptor.number, &known, fd))
		return fd;
	if (fd != known)
		close(fd);
	return known;
}

/* The file's descriptor, for one operation. The program may close it even during that. */
struct use {
	struct luge_file *file;
	int fd;
	int failures;
};

/* As a rule one look at the descriptor shows both that it is still the file's and how long that is.
 */
static struct use begin_use(struct luge_file *file)
{
	const uint64_t written = file->written;
	int fd = file->descriptor.number;
	uint64_t size;
	bool has_shrunk;

	if (!luge_file_obstacle(file) && luge_descriptor_measure(&file->descriptor, fd, &size)) {
		has_shrunk = size < written;
	} else {
		fd = luge_file_descriptor(file);
		has_shrunk = luge_file_has_shrunk(file, fd);
	}
	return (struct use){ .file = file, .fd = fd < 0 || check(file, has_shrunk) ? -1 : fd };
}

/* After a call has failed: whether to make it again, with the descriptor that `use` then holds. */
static bool may_retry(struct use *use)
{
	if (errno != EBADF)
		return errno == EINTR;
	use->fd = ++use->failures < LUGE_DESCRIPTOR_TRIES ? luge_file_descriptor(use->file) : -1;
	errno = EBADF;
	return use->fd >= 0;
}

ssize_t luge_file_read(struct luge_file *file, void *bytes, size_t size, uint64_t offset)
{
	struct use use = begin_use(file);
	ssize_t got;

	if (use.fd < 0) {
		errno = EBADF;
		return -1;
	}
	do
		got = pread(use.fd, bytes, size, (off_t)offset);
	while (got < 0 && may_retry(&use));
	return got;
}

/* The header's counters are only counters: nothing is published through them, so relaxed does. */
uint32_t luge_file_new_serial(struct luge_file *file)
{
	return __atomic_add_fetch(&file->header->last_serial, 1, __ATOMIC_RELAXED);
}

struct luge_chunk luge_file_chunk(const struct luge_file *file, enum luge_chunk_type type,
				  size_t size)
{
	return (struct luge_chunk){ LUGE_CHUNK_MAGIC, type, (uint32_t)size, file->process,
				    luge_clock_pair() };
}

static enum luge_loss find_room(const struct luge_file *file, uint64_t end, size_t size,
				uint64_t alignment, uint64_t *offset)
{
	*offset = (end + alignment - 1) & ~(alignment - 1);
	if (*offset < end || *offset + size > file->header->max_size)
		return LUGE_LOSS_MAX_SIZE;
	return luge_within_size_limit(*offset + size) ? LUGE_LOSS_NONE : LUGE_LOSS_SIZE_LIMIT;
}

/* Relaxed: the exchange only divides the file among writers, and publishes nothing. */
static enum luge_loss take_room(struct luge_file *file, size_t size, uint64_t alignment,
				uint64_t *offset)
{
	uint64_t end = __atomic_load_n(&file->header->end, __ATOMIC_RELAXED);
	enum luge_loss loss;

	while (!(loss = find_room(file, end, size, alignment, offset)) &&
	       !__atomic_compare_exchange_n(&file->header->end, &end, *offset + size, false,
					    __ATOMIC_RELAXED, __ATOMIC_RELAXED))
		continue;
	return loss;
}

static void preallocate(struct luge_file *file, int fd, uint64_t offset, size_t size)
{
	const uint64_t ahead = offset / 4 < EXPECT_AT_MOST ? offset / 4 : EXPECT_AT_MOST;

	if (offset < EXPECT_FROM || offset + size <= file->expected)
		return;
	file->expected = offset + size + ahead;
	luge_os_expect_writes(fd, offset, size + ahead);
}

static enum luge_loss loss_for(int error)
{
	if (error == ENOSPC || error == EDQUOT)
		return LUGE_LOSS_DISK_FULL;
	if (error == EBADF)
		return LUGE_LOSS_NO_ACCESS;
	return error == EFBIG ? LUGE_LOSS_SIZE_LIMIT : LUGE_LOSS_IO_ERROR;
}

static size_t size_of(const struct iovec *parts, size_t count)
{
	size_t size = 0;

	for (size_t i = 0; i < count; i++)
		size += parts[i].iov_len;
	return size;
}

/* Leaves in `parts` what it could not write. */
static enum luge_loss write_parts(struct use *use, struct iovec *parts, size_t count,
				  uint64_t offset)
{
	LUGE_ASSERT(luge_is_guarded());
	while (size_of(parts, count)) {
		const ssize_t written = pwritev(use->fd, parts, (int)count, (off_t)offset);

		if (written < 0 && may_retry(use))
			continue;
		if (written <= 0)
			return loss_for(written ? errno : ENOSPC);
		offset += (uint64_t)written;
		/* Threads may race, but any of their values is true. */
		if (offset > use->file->written)
			use->file->written = offset;
		for (size_t i = 0, left = (size_t)written; i < count; i++) {
			const size_t done = left < parts[i].iov_len ? left : parts[i].iov_len;

			parts[i] = (struct iovec){ (char *)parts[i].iov_base + done,
						   parts[i].iov_len - done };
			left -= done;
		}
	}
	return LUGE_LOSS_NONE;
}

struct iovec luge_file_zeros(size_t size)
{
	/* Not const, so that it takes no room in the binary. */
	static uint8_t zeros[LUGE_MOST_ZEROS];

	LUGE_ASSERT(size <= sizeof zeros);
	return (struct iovec){ zeros, size };
}

/* Fills room from take_room(). If that fails, what was written is blanked, and the room is given
 * back unless more has been taken since: a full disk is tried again and again. */
static enum luge_loss fill_room(struct use *use, struct iovec parts[2], uint64_t offset)
{
	uint64_t end = offset + size_of(parts, 2);
	const enum luge_loss loss = write_parts(use, parts, 2, offset);

	if (!loss)
		return loss;
	for (uint64_t at = end - size_of(parts, 2); at > offset;) {
		const size_t size = at - offset < LUGE_MOST_ZEROS ? at - offset : LUGE_MOST_ZEROS;
		struct iovec zeros = luge_file_zeros(size);

		at -= size;
		if (write_parts(use, &zeros, 1, at))
			return loss;
	}
	/* Relaxed, as in take_room(). */
	__atomic_compare_exchange_n(&use->file->header->end, &end, offset, false, __ATOMIC_RELAXED,
				    __ATOMIC_RELAXED);
	return loss;
}

enum luge_loss luge_file_append(struct luge_file *file, const void *head, size_t head_size,
				const void *body, size_t body_size)
{
	struct iovec parts[] = { { (void *)head, head_size }, { (void *)body, body_size } };
	const size_t size = head_size + body_size;
	struct use use = begin_use(file);
	uint64_t offset;
	const enum luge_loss loss =
		use.fd < 0 ? LUGE_LOSS_NO_ACCESS : take_room(file, size, LUGE_CHUNK_ALIGN, &offset);

	if (loss)
		return loss;
	preallocate(file, use.fd, offset, size);
	return fill_room(&use, parts, offset);
}

static enum luge_loss append_pages(struct use *use, void *pages, size_t size, uint64_t *offset)
{
	struct iovec parts[] = { { pages, size }, { NULL, 0 } };
	const enum luge_loss loss =
		use->fd < 0 ? LUGE_LOSS_NO_ACCESS
			    : take_room(use->file, size, (uint64_t)getpagesize(), offset);

	return loss ? loss : fill_room(use, parts, *offset);
}

static enum luge_loss map_pages(struct use *use, void *pages, size_t size, uint64_t offset)
{
	while (!map_over(use->file, pages, size, use->fd, offset))
		if (!may_retry(use))
			return errno == EBADF ? LUGE_LOSS_NO_ACCESS : LUGE_LOSS_NO_MEMORY;
	return LUGE_LOSS_NONE;
}

enum luge_loss luge_file_append_mapped(struct luge_file *file, void *pages, size_t size)
{
	struct use use = begin_use(file);
	uint64_t offset;
	const enum luge_loss loss = append_pages(&use, pages, size, &offset);

	return loss ? loss : map_pages(&use, pages, size, offset);
}

/* Of processes that make the chunk at once, one wins, and the others' stay as they were made. The
 * offset needs no ordering: what it leads to was written and is mapped by system calls. */
/* NOLINTNEXTLINE(readability-non-const-parameter): the builtin writes to it */
enum luge_loss luge_file_share(struct luge_file *file, uint64_t *place, void *pages, size_t size)
{
	struct use use = begin_use(file);
	uint64_t offset = __atomic_load_n(place, __ATOMIC_RELAXED);

	if (use.fd < 0)
		return LUGE_LOSS_NO_ACCESS;
	if (!offset) {
		uint64_t made;
		const enum luge_loss loss = append_pages(&use, pages, size, &made);

		if (loss)
			return loss;
		if (__atomic_compare_exchange_n(place, &offset, made, false, __ATOMIC_RELAXED,
						__ATOMIC_RELAXED))
			offset = made;
	}
	return map_pages(&use, pages, size, offset);
}

/* Sequentially consistent: whoever finds the new end finds the notice too. */
enum luge_loss luge_file_reserve(struct luge_file *file, size_t size, uint32_t short_by,
				 _Atomic uint64_t *notice, uint64_t *offset)
{
	uint64_t end = __atomic_load_n(&file->header->end, __ATOMIC_SEQ_CST);
	enum luge_loss loss = luge_file_obstacle(file);

	while (!loss && !(loss = find_room(file, end, size, (uint64_t)getpagesize(), offset))) {
		const uint64_t short_end = *offset + size - short_by;

		*notice = short_end;
		if (__atomic_compare_exchange_n(&file->header->end, &end, short_end, false,
						__ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
			break;
	}
	return loss;
}

enum luge_loss luge_file_write(struct luge_file *file, struct iovec *parts, size_t count,
			       uint64_t offset)
{
	struct use use = begin_use(file);

	if (use.fd < 0)
		return LUGE_LOSS_NO_ACCESS;
	if (!luge_within_size_limit(offset + size_of(parts, count)))
		return LUGE_LOSS_SIZE_LIMIT;
	return write_parts(&use, parts, count, offset);
}

enum luge_loss luge_file_map(struct luge_file *file, void *pages, size_t size, uint64_t offset)
{
	struct use use = begin_use(file);

	return use.fd < 0 ? LUGE_LOSS_NO_ACCESS : map_pages(&use, pages, size, offset);
}

const char *luge_loss_text(enum luge_loss loss)
{
	switch (loss) {
	case LUGE_LOSS_MAX_SIZE:
		return "it has reached max_size";
	case LUGE_LOSS_DISK_FULL:
		return "the disk is full";
	case LUGE_LOSS_SIZE_LIMIT:
		return "it has reached the file size limit";
	case LUGE_LOSS_NO_ACCESS:
		return "the program closed it and can no longer open it";
	case LUGE_LOSS_NO_MEMORY:
		return "there is no memory to map it";
	case LUGE_LOSS_SANDBOX:
		return "the program's seccomp filter forbids writing to it";
	case LUGE_LOSS_TRUNCATED:
		return "it was cut short";
	case LUGE_LOSS_NO_PAGE:
		return "its disk is full or has failed";
	default:
		return "writing to it failed";
	}
}
