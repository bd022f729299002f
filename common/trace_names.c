#include "common/trace_names.h"

#include "common/format.h"
#include "common/name_lock.h"
#include "common/run_state.h"
#include "common/same_file.h"
#include "common/writer_probe.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define RUN_SERIES ".run-"
#define DIED_SERIES ".died-"

enum {
	ENDED_KEPT = 4, /* of FILE.run-N */
	/* A dead run's trace stays until this many runs have begun since, and died too. The promise
	 * is ten; the rest allows for coarse file times. */
	LATER_DEATHS = 12,
	MOST_DIED = 256, /* whatever the clocks say */
	/* Listing a folder would allocate. So the lowest free number is always the one taken, and a
	 * series ends at a gap of this length. */
	LONGEST_GAP = 16,
};

enum state {
	ABSENT,
	LIVE,
	ENDED, /* or no trace at all */
	DIED,
	UNREADABLE, /* has no writer, but may have died */
};

/* One name of an output. */
struct name {
	char path[PATH_MAX];
	size_t base; /* the length of FILE */
};

struct file {
	enum state state;
	struct stat status;
	uint64_t began_ns; /* on the calendar */
};

/* A walk over the regular files of a series. */
struct series {
	const char *infix;
	unsigned number;
	unsigned first_free;
	struct stat status;
};

static void begin_name(struct name *name, const char *path, size_t base)
{
	name->base = base < PATH_MAX - LUGE_SUFFIX_ROOM ? base : PATH_MAX - LUGE_SUFFIX_ROOM;
	snprintf(name->path, sizeof name->path, "%.*s", (int)name->base, path);
}

static const char *with_suffix(struct name *name, const char *suffix)
{
	snprintf(name->path + name->base, LUGE_SUFFIX_ROOM, "%s", suffix);
	return name->path;
}

static const char *with_number(struct name *name, const char *infix, unsigned number)
{
	snprintf(name->path + name->base, LUGE_SUFFIX_ROOM, "%s%u", infix, number);
	return name->path;
}

/* The length of FILE, in FILE or FILE.run-N. */
static size_t base_of(const char *path)
{
	const char *dot = strrchr(path, '.');

	return dot && !strncmp(dot, RUN_SERIES, strlen(RUN_SERIES)) && !strchr(dot, '/')
		       ? (size_t)(dot - path)
		       : strlen(path);
}

/* Leaves `name` at the next file. */
static bool next_in(struct series *series, struct name *name)
{
	for (unsigned gap = 0; gap < LONGEST_GAP;) {
		if (lstat(with_number(name, series->infix, ++series->number), &series->status)) {
			series->first_free =
				series->first_free ? series->first_free : series->number;
			gap++;
		} else if (S_ISREG(series->status.st_mode)) {
			return true;
		}
	}
	return false;
}

/* Writing to a file and renaming it both set this. */
static uint64_t changed_ns(const struct stat *status)
{
	return (uint64_t)status->st_ctim.tv_sec * 1000000000 + (uint64_t)status->st_ctim.tv_nsec;
}

static struct file examine(const char *path)
{
	struct file file = { .state = ABSENT };
	struct luge_file_header header = { 0 };

	if (lstat(path, &file.status))
		return file;
	file.state = ENDED;
	if (!S_ISREG(file.status.st_mode))
		return file;

	const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);

	if (fd < 0) {
		file.state = luge_inode_is_locked(file.status.st_ino) ? LIVE : UNREADABLE;
		file.began_ns = changed_ns(&file.status);
		return file;
	}
	if (pread(fd, &header, sizeof header, 0) > 0)
		file.began_ns = header.start_unix_ns;
	if (luge_trace_has_writer(fd))
		file.state = LIVE;
	else if (luge_trace_run_died(fd))
		file.state = DIED;
	close(fd);
	return file;
}

/* Sets `name` to a free FILE.died-N, or to that of the file that has been there longest, if enough
 * runs have begun since it came. Counting files would not do: many runs may die at once. */
static void choose_died(struct name *name)
{
	struct series all = { .infix = DIED_SERIES };
	uint64_t oldest_ns = UINT64_MAX;
	unsigned oldest = 0;
	unsigned later = 0;

	while (next_in(&all, name)) {
		const struct file file = examine(name->path);
		const uint64_t changed = changed_ns(&file.status);
		const uint64_t came = changed > file.began_ns ? changed : file.began_ns;

		if (file.state != LIVE && came < oldest_ns) {
			oldest_ns = came;
			oldest = all.number;
		}
	}
	for (struct series others = { .infix = DIED_SERIES }; next_in(&others, name);)
		later += examine(name->path).began_ns > oldest_ns;

	const bool replaces = oldest && (later >= LATER_DEATHS || all.first_free > MOST_DIED);

	with_number(name, DIED_SERIES, replaces ? oldest : all.first_free);
}

/* Sets `name` to a free FILE.run-N, or to that of the run that ended first. */
static void choose_beside(struct name *name)
{
	struct series all = { .infix = RUN_SERIES };
	uint64_t oldest_ns = UINT64_MAX;
	unsigned oldest = 0;
	unsigned ended = 0;

	while (next_in(&all, name)) {
		if (examine(name->path).state != ENDED)
			continue;
		ended++;
		if (changed_ns(&all.status) < oldest_ns) {
			oldest_ns = changed_ns(&all.status);
			oldest = all.number;
		}
	}
	with_number(name, RUN_SERIES, ended >= ENDED_KEPT ? oldest : all.first_free);
}

/* What is in the way goes first: renaming over it would make ext4 write the other file out. */
static int move(const char *from, const char *to)
{
	unlink(to);
	return rename(from, to) ? -errno : 0;
}

/* All that is known while the names are locked. */
struct shuffle {
	struct name from;
	struct name to;
	struct file holder; /* of FILE */
	/* The live run under another name that began first. */
	char heir[LUGE_SUFFIX_ROOM];
	uint64_t heir_began_ns;
};

static void move_to_died(struct shuffle *shuffle)
{
	choose_died(&shuffle->to);
	move(shuffle->from.path, shuffle->to.path);
}

/* Looks at the name `from`, which is not FILE. */
static void sweep_one(struct shuffle *shuffle, bool is_old)
{
	const struct name *name = &shuffle->from;
	const struct file file = examine(name->path);

	if (file.state == LIVE) {
		if (!*shuffle->heir || file.began_ns < shuffle->heir_began_ns) {
			snprintf(shuffle->heir, sizeof shuffle->heir, "%s",
				 name->path + name->base);
			shuffle->heir_began_ns = file.began_ns;
		}
	} else if (file.state && shuffle->holder.state &&
		   is_same_file(&file.status, &shuffle->holder.status)) {
		unlink(name->path); /* the first name of an heir that has ended */
	} else if (file.state == DIED || (file.state == UNREADABLE && !is_old)) {
		move_to_died(shuffle);
	}
}

/* Moves the file at FILE, which has no writer, to the name that `to` then holds. */
static int retire_holder(struct shuffle *shuffle)
{
	if (shuffle->holder.state == DIED) {
		choose_died(&shuffle->to);
	} else {
		const enum state old = examine(with_suffix(&shuffle->from, LUGE_OLD_SUFFIX)).state;

		if (old == UNREADABLE)
			move_to_died(shuffle);
		if (old == LIVE)
			choose_beside(&shuffle->to);
		else
			with_suffix(&shuffle->to, LUGE_OLD_SUFFIX);
	}
	return move(with_suffix(&shuffle->from, ""), shuffle->to.path);
}

/* Puts the dead away, and hands FILE on if its run is over. */
static int make_way(struct shuffle *shuffle, struct luge_naming *naming)
{
	shuffle->holder = examine(with_suffix(&shuffle->from, ""));
	with_suffix(&shuffle->from, LUGE_OLD_SUFFIX);
	sweep_one(shuffle, true);
	for (struct series runs = { .infix = RUN_SERIES }; next_in(&runs, &shuffle->from);)
		sweep_one(shuffle, false);
	*naming = (struct luge_naming){ .is_beside = shuffle->holder.state == LIVE };
	if (naming->is_beside)
		return 0;
	if (shuffle->holder.state) {
		const int error = retire_holder(shuffle);

		if (error)
			return error == -ENOENT ? 0 : error;
		snprintf(naming->displaced_to, sizeof naming->displaced_to, "%s",
			 shuffle->to.path + shuffle->to.base);
	}
	if (*shuffle->heir &&
	    !link(with_suffix(&shuffle->from, shuffle->heir), with_suffix(&shuffle->to, "")))
		*naming = (struct luge_naming){ .is_beside = true };
	return 0;
}

static void begin_shuffle(struct shuffle *shuffle, const char *path, size_t base)
{
	begin_name(&shuffle->from, path, base);
	begin_name(&shuffle->to, path, base);
	*shuffle->heir = '\0';
}

int luge_trace_name(char path[PATH_MAX], const char *fresh, struct luge_naming *naming)
{
	struct shuffle shuffle;

	begin_shuffle(&shuffle, path, strlen(path));

	const int lock = luge_names_lock(path);
	int error = make_way(&shuffle, naming);

	if (naming->is_beside)
		choose_beside(&shuffle.to);
	else
		with_suffix(&shuffle.to, "");
	if (!error)
		error = move(fresh, shuffle.to.path);
	luge_names_unlock(path, lock);
	if (!error)
		memcpy(path, shuffle.to.path, PATH_MAX);
	return error;
}

void luge_trace_unname(const char *path, int fd, const struct luge_naming *naming)
{
	struct stat named;
	struct stat held;
	struct name name;

	begin_name(&name, path, naming->is_beside ? base_of(path) : strlen(path));

	const int lock = luge_names_lock(name.path);

	if (!fstat(fd, &held) && !lstat(path, &named) && is_same_file(&named, &held)) {
		if (naming->is_beside && !lstat(name.path, &named) && is_same_file(&named, &held))
			unlink(name.path);
		if (!*naming->displaced_to ||
		    rename(with_suffix(&name, naming->displaced_to), path))
			unlink(path);
	}
	luge_names_unlock(with_suffix(&name, ""), lock);
}

bool luge_trace_succeed(const char *path)
{
	const size_t base = base_of(path);
	struct luge_naming naming;
	struct shuffle shuffle;
	struct stat own;

	if (!path[base] || lstat(path, &own))
		return false;
	begin_shuffle(&shuffle, path, base);

	const struct file holder = examine(shuffle.from.path);

	if (holder.state == LIVE)
		return !is_same_file(&holder.status, &own);

	const int lock = luge_names_lock(shuffle.from.path);
	const int error = make_way(&shuffle, &naming);

	luge_names_unlock(with_suffix(&shuffle.from, ""), lock);
	return !error && naming.is_beside;
}

int luge_trace_search(const char *path, int (*attempt)(const void *context, const char *path),
		      const void *context)
{
	struct series runs = { .infix = RUN_SERIES };
	struct series dead = { .infix = DIED_SERIES };
	struct name name;

	begin_name(&name, path, strlen(path));

	int fd = attempt(context, with_suffix(&name, LUGE_OLD_SUFFIX));

	begin_name(&name, path, base_of(path));
	if (fd < 0 && path[name.base])
		fd = attempt(context, name.path);
	if (fd < 0 && path[name.base])
		fd = attempt(context, with_suffix(&name, LUGE_OLD_SUFFIX));
	while (fd < 0 && next_in(&dead, &name))
		fd = attempt(context, name.path);
	while (fd < 0 && next_in(&runs, &name))
		fd = attempt(context, name.path);
	return fd < 0 ? -1 : fd;
}
