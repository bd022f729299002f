#include "cli/push/follow.h"

#include "cli/core/memory.h"
#include "cli/core/message.h"
#include "cli/store/dates.h"
#include "common/clock.h"
#include "common/format.h"
#include "common/run_state.h"
#include "common/same_file.h"
#include "common/trace_names.h"
#include "reader/base/order.h"
#include "reader/index/open.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <unistd.h>

enum { TRIES = 6, MOST_RUNS_HELD = 64, ROUNDS_BETWEEN_DOUBTS = 64 };

/* Runs can come and go within a period, and their files with them. */
#define BETWEEN_LOOKS_NS NS_PER_S

/* A run's file is held open, so that its end can be read after a new run has taken its name. */
struct run {
	FILE *stream;
	struct stat status; /* as it was last read */
	bool is_settled;    /* nothing wrote to it then, and all of it was taken */
	bool is_unreadable; /* as has been said */
	struct file_memory memory;
};

struct followed {
	const char *path;
	struct run runs[MOST_RUNS_HELD]; /* the oldest first */
	size_t count;
	struct stat named;  /* the file that last had the path, which is held even at rest */
	uint64_t looked_ns; /* on the calendar */
	int problem;        /* why the path could not be opened, as has been said */
	bool has_dropped;
};

static const int stop_signals[] = { SIGINT, SIGTERM, SIGHUP };
static volatile sig_atomic_t must_stop;

static void note_stop(int signal)
{
	(void)signal;
	must_stop = true;
}

/* A second signal ends the program at once. One that is ignored, as under nohup, stays so. */
static void catch_stop_signals(void)
{
	for (size_t at = 0; at < sizeof stop_signals / sizeof *stop_signals; at++) {
		struct sigaction action;

		if (!sigaction(stop_signals[at], NULL, &action) && action.sa_handler != SIG_IGN)
			sigaction(
				stop_signals[at],
				&(struct sigaction){ .sa_handler = note_stop,
						     .sa_flags = (int)(SA_RESETHAND | SA_RESTART) },
				NULL);
	}
}

static void sleep_until(uint64_t ns)
{
	sigset_t all;
	sigset_t usual;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &usual);
	for (uint64_t now; !must_stop && (now = luge_monotonic_ns()) < ns;)
		pselect(0, NULL, NULL, NULL,
			&(struct timespec){ (time_t)((ns - now) / NS_PER_S),
					    (long)((ns - now) % NS_PER_S) },
			&usual);
	pthread_sigmask(SIG_SETMASK, &usual, NULL);
}

/* Returns whether the store came back in time. */
static bool await_store(struct pusher *pusher)
{
	while (pusher->is_down && pusher->failures < TRIES) {
		sleep_until(pusher->next_try_ns);
		pusher_flush(pusher);
	}
	return !pusher->is_down;
}

static void push_trace(struct pusher *pusher, const struct trace *trace)
{
	struct file_memory memory = { 0 };

	for (bool is_whole = false; !is_whole && await_store(pusher);)
		is_whole = pusher_take(pusher, trace, &memory);
	if (await_store(pusher) && !pusher_flush(pusher))
		await_store(pusher);
	pusher_tidy(pusher);
	file_memory_free(&memory);
}

bool push_once(struct pusher *pusher, const struct words *paths)
{
	bool has_read_all = true;

	if (!paths->count && !pusher_flush(pusher))
		await_store(pusher);
	for (size_t at = 0; at < paths->count && !pusher->is_down; at++) {
		struct read_error error;
		struct trace *trace = pusher_open(paths->items[at], NULL, &error);

		if (!trace)
			remark("%s", error.text);
		else if (!trace->thread_count && !trace->listed_count)
			remark("%s holds no calls; 'luge report' says why", paths->items[at]);
		else
			push_trace(pusher, trace);
		has_read_all &= trace != NULL;
		trace_close(trace);
	}
	return has_read_all;
}

static void release_run(struct followed *followed, size_t at)
{
	struct run *run = &followed->runs[at];

	fclose(run->stream);
	file_memory_free(&run->memory);
	memmove(run, run + 1, (--followed->count - at) * sizeof *run);
}

static const struct run *run_of(const struct followed *followed, const struct stat *status)
{
	for (const struct run *run = followed->runs; run < followed->runs + followed->count; run++)
		if (is_same_file(&run->status, status))
			return run;
	return NULL;
}

/* Opening a pipe would wait for its writer. */
static FILE *open_at_once(const char *path)
{
	const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	return descriptor < 0 ? NULL : fdopen(descriptor, "r");
}

/* Takes the stream over. */
static void hold(struct followed *followed, FILE *stream, const struct stat *status)
{
	if (run_of(followed, status)) {
		fclose(stream);
		return;
	}
	if (followed->count == MOST_RUNS_HELD) {
		remark("dropped the rest of an earlier run of %s, since %d have followed it",
		       followed->path, MOST_RUNS_HELD);
		followed->has_dropped = true;
		release_run(followed, 0);
	}
	followed->runs[followed->count++] = (struct run){ .stream = stream, .status = *status };
}

/* A run that began beside another may never get the path, and a short one may have lost it. Those
 * that ended before the push began are left alone, since its labels may not be theirs. */
static int look_beside(const void *context, const char *path)
{
	struct followed *followed = (struct followed *)context;
	FILE *stream = open_at_once(path);
	struct luge_file_header header;
	struct stat status;

	if (!stream)
		return -1;
	if (!fstat(fileno(stream), &status) && S_ISREG(status.st_mode) &&
	    pread(fileno(stream), &header, sizeof header, 0) == sizeof header &&
	    !memcmp(header.magic, LUGE_MAGIC, sizeof header.magic) &&
	    (header.start_unix_ns >= followed->looked_ns || luge_trace_has_writer(fileno(stream))))
		hold(followed, stream, &status);
	else
		fclose(stream);
	return -1;
}

static void look_at_path(struct followed *followed)
{
	FILE *stream = open_at_once(followed->path);
	const int problem = stream ? 0 : errno;

	if (problem && problem != followed->problem)
		remark("cannot open %s: %s; waiting for it", followed->path, strerror(problem));
	followed->problem = problem;
	if (!stream)
		return;
	if (fstat(fileno(stream), &followed->named) || !S_ISREG(followed->named.st_mode))
		fail("%s is not a file, so --every cannot follow it", followed->path);
	hold(followed, stream, &followed->named);
}

/* Returns whether so many new runs are held that they had better be read. */
static bool look_for_new_runs(struct followed *files, size_t count)
{
	bool is_crowded = false;

	for (struct followed *followed = files; followed < files + count; followed++) {
		const size_t held = followed->count;
		const uint64_t now = date_now();

		look_at_path(followed);
		luge_trace_search(followed->path, look_beside, followed);
		followed->looked_ns = now;
		is_crowded |= followed->count > greatest(held, MOST_RUNS_HELD / 2);
	}
	return is_crowded;
}

static void read_run(struct pusher *pusher, const char *path, struct run *run)
{
	struct read_error error;
	struct stat status = run->status;

	fstat(fileno(run->stream), &status);
	if (run->is_settled && status.st_size == run->status.st_size &&
	    luge_timespec_ns(status.st_ctim) == luge_timespec_ns(run->status.st_ctim))
		return;
	run->status = status;

	struct trace *trace = pusher_open(path, run->stream, &error);

	if (!trace && !run->is_unreadable)
		remark("%s; waiting for that to change", error.text);
	run->is_unreadable = !trace;
	run->is_settled =
		trace && pusher_take(pusher, trace, &run->memory) && !trace->files->is_live;
	trace_close(trace);
}

static void read_all(struct pusher *pusher, struct followed *files, size_t count)
{
	for (struct followed *followed = files; followed < files + count; followed++) {
		for (size_t at = 0; at < followed->count;) {
			struct run *run = &followed->runs[at];

			read_run(pusher, followed->path, run);
			if (!is_same_file(&run->status, &followed->named) &&
			    (run->is_settled ||
			     (run->is_unreadable && !luge_trace_has_writer(fileno(run->stream)))))
				release_run(followed, at);
			else
				at++;
		}
	}
	if (!pusher->is_down)
		pusher_flush(pusher);
	pusher_tidy(pusher);
}

bool push_every(struct pusher *pusher, const struct words *paths, uint64_t period_ns)
{
	struct followed *files = allocate(paths->count, sizeof *files);
	uint64_t next_round_ns = luge_monotonic_ns();
	bool has_read_all = true;

	for (size_t at = 0; at < paths->count; at++) {
		files[at].path = paths->items[at];
		files[at].looked_ns = date_now();
	}
	catch_stop_signals();
	pusher_flush(pusher);
	for (uint64_t round = 1; !must_stop;) {
		const uint64_t now = luge_monotonic_ns();
		const bool is_back =
			pusher->is_down && now >= pusher->next_try_ns && pusher_flush(pusher);
		const bool is_crowded = look_for_new_runs(files, paths->count);

		if (is_back || is_crowded || now >= next_round_ns) {
			/* Someone may have emptied the store, with no failure to show for it. */
			if (!(round++ % ROUNDS_BETWEEN_DOUBTS) && !pusher->is_down)
				pusher_doubt(pusher);
			read_all(pusher, files, paths->count);
		}
		if (now >= next_round_ns)
			next_round_ns +=
				((luge_monotonic_ns() - next_round_ns) / period_ns + 1) * period_ns;
		sleep_until(least(least(next_round_ns, now + BETWEEN_LOOKS_NS),
				  pusher->is_down ? pusher->next_try_ns : UINT64_MAX));
	}
	if (pusher->is_down)
		pusher_flush(pusher);
	look_for_new_runs(files, paths->count);
	read_all(pusher, files, paths->count);
	for (struct followed *followed = files; followed < files + paths->count; followed++) {
		const struct run *named = run_of(followed, &followed->named);

		has_read_all &= named && !named->is_unreadable && !followed->has_dropped;
		while (followed->count)
			release_run(followed, followed->count - 1);
	}
	free(files);
	return has_read_all;
}
