#include "cli/push/pyroscope_state.h"

#include "cli/core/memory.h"
#include "cli/core/message.h"
#include "cli/store/tables.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { KEPT_S = 30 * 24 * 3600, PIECE = 64 << 10 };

static _Noreturn void fail_in(const char *folder)
{
	fail("cannot keep track of what was pushed, in %s: %s. XDG_STATE_HOME can name another "
	     "folder",
	     folder, strerror(errno));
}

static char *make_folder(void)
{
	const char *base = getenv("XDG_STATE_HOME");
	const char *home = getenv("HOME");

	if (!(base && *base) && !(home && *home))
		fail("a push to Pyroscope keeps track in a folder; set XDG_STATE_HOME or HOME");

	char *folder = base && *base ? format_text("%s/luge/pushed/", base)
				     : format_text("%s/.local/state/luge/pushed/", home);

	for (char *slash = folder; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		if (mkdir(folder, 0700) && errno != EEXIST)
			fail_in(folder);
	}
	return folder;
}

static void remove_old(const struct push_state *state)
{
	DIR *listing = opendir(state->folder);
	struct stat status;

	if (!listing)
		fail_in(state->folder);
	for (const struct dirent *entry; (entry = readdir(listing));)
		if (!fstatat(state->descriptor, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) &&
		    S_ISREG(status.st_mode) && status.st_mtime < time(NULL) - KEPT_S)
			unlinkat(state->descriptor, entry->d_name, 0);
	closedir(listing);
}

struct push_state push_state_open(const char *store)
{
	struct push_state state = { .folder = make_folder(),
				    .store = id_of_text(LAYOUT_VERSION, store) };

	state.descriptor = open(state.folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (state.descriptor < 0)
		fail_in(state.folder);
	remove_old(&state);
	return state;
}

void push_state_lock(const struct push_state *state, bool locks)
{
	if (flock(state->descriptor, locks ? LOCK_EX : LOCK_UN))
		fail_in(state->folder);
}

static char *path_of(const struct push_state *state, uint64_t source, const char *suffix)
{
	return format_text("%s%016" PRIx64 "%s", state->folder, id_of_number(state->store, source),
			   suffix);
}

struct buffer push_state_read(const struct push_state *state, uint64_t source)
{
	char *path = path_of(state, source, "");
	const int file = open(path, O_RDONLY | O_CLOEXEC);
	struct buffer bytes = { 0 };
	ssize_t size = 0;

	while (file >= 0 && (size = read(file, buffer_room(&bytes, PIECE), PIECE)) > 0)
		bytes.size += (size_t)size;
	if (size || (file < 0 ? errno != ENOENT : futimens(file, NULL) || close(file)))
		fail_in(state->folder);
	free(path);
	return bytes;
}

void push_state_write(const struct push_state *state, uint64_t source, const struct buffer *bytes)
{
	char *path = path_of(state, source, "");
	char *draft = path_of(state, source, ".new");
	FILE *file = fopen(draft, "we");

	if (!file || (bytes->size && !fwrite(bytes->bytes, bytes->size, 1, file)) || fflush(file) ||
	    fsync(fileno(file)) || fclose(file) || rename(draft, path))
		fail_in(state->folder);
	fsync(state->descriptor);
	free(draft);
	free(path);
}

void push_state_close(struct push_state *state)
{
	close(state->descriptor);
	free(state->folder);
}
