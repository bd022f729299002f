/* A trace file, which any number of threads and processes add chunks to at once. Once it is open,
 * every function is async-signal-safe and takes no lock. Whatever writes to it must be guarded. */
#ifndef LUGE_RUNTIME_STORE_FILE_H
#define LUGE_RUNTIME_STORE_FILE_H

#include "common/format.h"
#include "runtime/base/descriptor.h"

#include <limits.h>
#include <stddef.h>
#include <sys/types.h>
#include <sys/uio.h>

struct luge_file {
	struct luge_descriptor descriptor;
	/* Mapped from the file. Closing leaves blank memory here, since an event that is under way
	 * may still add to a counter in it. */
	struct luge_file_header *header;
	/* In the same mapping; or `own_run`, if the first release made the file. */
	struct luge_run_chunk *run;
	struct luge_run_chunk own_run;
	uint64_t run_id;
	uint64_t run_key;
	uint32_t process;          /* this process's number in it */
	_Atomic uint64_t expected; /* the OS has been told to expect writes up to here */
	_Atomic uint64_t written;  /* the file is at least this long, unless it was cut short */
	unsigned mappings;         /* its number in mappings.h */
	char path[PATH_MAX];       /* for opening it again; may be empty */
};

/* Opens the file of the run that `path`, `run_id` and `run_key` name: by that path, under a name
 * that a later run has moved it to, or as a loan from `luge record`. Returns -errno, or a
 * descriptor that marks the file as being written. */
int luge_file_find(const struct luge_file *file);

/* Takes over `fd`, a file from luge_new_trace(), and closes it on failure. Returns 0 or -errno. */
int luge_file_open(struct luge_file *file, int fd);
void luge_file_close(struct luge_file *file);

/* A descriptor for it that is good for now, or -1. */
int luge_file_descriptor(struct luge_file *file);

/* Whether this process has been cut off from the file, as mappings.h describes. Nothing more can
 * then be stored. luge_file_check() first looks for signs that the file was cut short. */
bool luge_file_is_cut_off(const struct luge_file *file);
bool luge_file_check(struct luge_file *file);

/* Whether `fd`, which leads to it or is -1, ends before something that this process wrote. */
bool luge_file_has_shrunk(const struct luge_file *file, int fd);

/* Why this thread can store nothing in it, as far as that is known without trying. */
enum luge_loss luge_file_obstacle(const struct luge_file *file);

/* As pread(). */
ssize_t luge_file_read(struct luge_file *file, void *bytes, size_t size, uint64_t offset);

/* Sled code, for the counters in a file. Relaxed, as they publish nothing. */
/* NOLINTNEXTLINE(readability-non-const-parameter): the builtin writes to it */
static inline void luge_count(uint64_t *counter, int64_t more)
{
	__atomic_fetch_add(counter, (uint64_t)more, __ATOMIC_RELAXED);
}

/* A number that no other process or stream of the run has. */
uint32_t luge_file_new_serial(struct luge_file *file);

/* The common start of a chunk of this process, stamped now. */
struct luge_chunk luge_file_chunk(const struct luge_file *file, enum luge_chunk_type type,
				  size_t size);

/* Adds one chunk, made of `head` and `body`. */
enum luge_loss luge_file_append(struct luge_file *file, const void *head, size_t head_size,
				const void *body, size_t body_size);

/* Adds the chunks that stand in `pages`, which are whole pages of private memory, and then maps the
 * file in their place. Disk space is taken first, so that no store to them can fault. */
enum luge_loss luge_file_append_mapped(struct luge_file *file, void *pages, size_t size);

/* Maps a chunk that the run's processes share over `pages`, which are whole pages of private
 * memory. `*place`, itself shared, has the chunk's offset. If that is 0, the chunk is first made
 * from what `pages` hold. The caller lets go of it with luge_unmap_to_blank(). */
enum luge_loss luge_file_share(struct luge_file *file, uint64_t *place, void *pages, size_t size);

/* These three are for room that is used again. */

/* Gives out whole pages at the end of the file, and writes nothing. It leaves the header's `end`
 * `short_by` bytes before theirs, and first puts that value in `*notice`. See growth.h. */
enum luge_loss luge_file_reserve(struct luge_file *file, size_t size, uint32_t short_by,
				 _Atomic uint64_t *notice, uint64_t *offset);

/* Uses `parts` up. */
enum luge_loss luge_file_write(struct luge_file *file, struct iovec *parts, size_t count,
			       uint64_t offset);

/* Maps what has been written over `pages`, which are left blank on failure. */
enum luge_loss luge_file_map(struct luge_file *file, void *pages, size_t size, uint64_t offset);

/* Zeros, as a part to write. `size` is LUGE_MOST_ZEROS at most. */
enum { LUGE_MOST_ZEROS = 128 << 10 };
struct iovec luge_file_zeros(size_t size);

/* Why something could not be stored, in words. */
const char *luge_loss_text(enum luge_loss loss);

#endif
