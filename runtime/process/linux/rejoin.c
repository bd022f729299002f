#include "runtime/process/linux/rejoin.h"

#include "common/new_trace.h"
#include "runtime/base/error.h"
#include "runtime/base/lock.h"
#include "runtime/features/snapshot/snapshot.h"
#include "runtime/record/session.h"
#include "runtime/store/cut_off.h"

#include <errno.h>
#include <fcntl.h>
#include <luge.h>
#include <stdio.h>
#include <sys/vfs.h>
#include <unistd.h>

enum {
	PERIOD_NS = 250 * 1000 * 1000,
	/* A disk that has failed once may go on failing, and each try switches every sled. */
	MOST_DOUBLINGS = 8,
	SPARE_ROOM = 1 << 20,
	LOCKED_BYTE = 1 << 30, /* clear of the lock that marks a file as being written */
};

static struct {
	_Atomic uint64_t next_check_ns; /* only spaces the checks out */
	/* Under the runtime lock. */
	uint64_t next_try_ns;
	unsigned doublings;
} rejoin;

/* The output is a pattern, in which % is special. */
static void escape(char *pattern, const char *path)
{
	for (; *path; *pattern++ = *path++)
		if (*path == '%')
			*pattern++ = '%';
	*pattern = '\0';
}

static void put_new_file(const struct luge_file *file)
{
	static struct luge_new_trace trace;
	static char pattern[2 * PATH_MAX + sizeof ".%p.new"];
	char problem[LUGE_PROBLEM_SIZE];

	escape(pattern, file->path);
	memcpy(pattern + strlen(pattern), ".%p.new", sizeof ".%p.new");
	if (luge_new_trace(&trace, pattern, getpid(), problem))
		return;
	if (pwrite(trace.fd, &file->run_id, sizeof file->run_id,
		   offsetof(struct luge_file_header, run_id)) != sizeof file->run_id ||
	    rename(trace.path, file->path))
		unlink(trace.path);
	close(trace.fd);
}

/* The run gets a new file under the same name. The old one cannot be used again: a process that has
 * yet to notice would store its records in the middle of the new chunks. A file that was only
 * shortened still reads, so it stays. The lock picks one of the run's processes to do it. */
static void replace_emptied_file(const struct luge_file *file)
{
	struct flock lock = {
		.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = LOCKED_BYTE, .l_len = 1
	};
	const int fd = luge_file_open_same(file);
	uint64_t magic = 0;

	if (fd < 0)
		return;
	if (pread(fd, &magic, sizeof magic, 0) >= 0 && !magic && !fcntl(fd, F_SETLK, &lock)) {
		const int again = luge_file_open_same(file);

		if (again >= 0) {
			put_new_file(file);
			close(again);
		}
	}
	close(fd);
}

static bool has_room(int fd, const struct luge_options *options)
{
	struct statfs status;

	return fstatfs(fd, &status) ||
	       status.f_bavail * (uint64_t)status.f_bsize >= options->ring + SPARE_ROOM;
}

/* Returns whether the run has a file that is fit to go on in. */
static bool find_file(struct luge_recording *recording, enum luge_loss loss)
{
	const struct luge_file *file = &recording->file;

	if (loss == LUGE_LOSS_TRUNCATED)
		replace_emptied_file(file);

	const int fd = luge_file_find(file);

	if (fd < 0)
		return false;

	const bool is_fit =
		has_room(fd, &recording->options) &&
		(loss != LUGE_LOSS_TRUNCATED || !luge_descriptor_is(&file->descriptor, fd));

	close(fd);
	return is_fit;
}

static void begin_again(struct luge_recording *recording, enum luge_loss loss)
{
	struct luge_options *options = &recording->options;
	char problem[LUGE_PROBLEM_SIZE];

	if (!options->run_id &&
	    !luge_options_set(options, LUGE_OPTION_OUTPUT, recording->file.path, problem))
		return;
	options->run_id = recording->file.run_id;
	luge_session_stop(recording);
	recording->rejoins++;
	if (luge_session_start(recording, -1)) {
		luge_warn("%s; the program runs untraced", luge_error());
		return;
	}

	char note[128];

	snprintf(note, sizeof note, "recording began again after a gap: %s", luge_loss_text(loss));
	luge_recording_note(recording, LUGE_NOTE_WARNING, note);
}

static void try_again(struct luge_recording *recording, uint64_t now)
{
	const enum luge_loss loss = luge_file_explain_cut_off(&recording->file);
	const bool is_due = loss == LUGE_LOSS_TRUNCATED || now >= rejoin.next_try_ns;

	if (!is_due || !find_file(recording, loss))
		return;
	begin_again(recording, loss);
	if (loss == LUGE_LOSS_TRUNCATED)
		return;
	rejoin.doublings += rejoin.doublings < MOST_DOUBLINGS;
	rejoin.next_try_ns = now + ((uint64_t)PERIOD_NS << rejoin.doublings);
}

/* An idle program would not notice by itself. */
static bool is_cut_off(struct luge_recording *recording)
{
	luge_recording_acquire();

	const bool is_cut_off = recording->is_open && luge_file_check(&recording->file);

	if (is_cut_off)
		luge_recording_lose(recording, LUGE_LOSS_NO_PAGE);
	luge_recording_release();
	return is_cut_off;
}

void luge_rejoin_if_cut_off(void)
{
	struct luge_recording *recording = luge_own_recording();
	const uint64_t now = luge_os_monotonic_ns();
	struct luge_lock_hold hold;
	struct luge_guard guard;

	if (now < rejoin.next_check_ns)
		return;
	rejoin.next_check_ns = now + PERIOD_NS;
	if (!is_cut_off(recording))
		return;
	luge_snapshots_exclude(&guard);
	luge_lock(&hold);
	if (recording->is_open && luge_file_is_cut_off(&recording->file))
		try_again(recording, now);
	luge_unlock(&hold);
	luge_snapshots_allow(&guard);
}
