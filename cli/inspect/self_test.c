#include "cli/inspect/self_test.h"

#include "cli/core/memory.h"
#include "cli/input/input.h"
#include "cli/inspect/probe.h"
#include "patcher/binary/sled_map.h"
#include "reader/queries/stats.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define COUNTED_TRACE "counted.trace"

enum { PROBLEM_SIZE = 1024, TIMEOUT_SECONDS = 60 };

/* The runtime, as loaded. */
struct api {
	int (*start)(const char *options);
	int (*stop)(void);
	const char *(*error)(void);
};

/* A thread that calls the probe while its sleds are being switched. */
struct worker {
	atomic_bool is_running;
	atomic_bool must_stop;
	bool works;
};

static uint16_t entry_sled_head(void)
{
	const struct luge_sled_map map = { probe.map, (uintptr_t)probe.map, 2 };

	return *(const volatile uint16_t *)(uintptr_t)luge_sled_at(&map, 0).address;
}

static bool probe_works(void)
{
	int number = 0;

	for (int i = 0; i < SELF_TEST_CALLS; i++)
		number = probe.add_one(number);
	return number == SELF_TEST_CALLS;
}

static void *keep_calling(void *context)
{
	struct worker *worker = context;

	while (!worker->must_stop && worker->works) {
		worker->works = probe_works();
		worker->is_running = true;
	}
	return NULL;
}

/* Each step returns NULL or the problem. */
static const char *record_calls(const struct api *api, const char *options)
{
	const uint16_t compiled = entry_sled_head();

	if (api->start(options))
		return api->error();
	if (entry_sled_head() == compiled)
		return "the runtime reported success, but the sled is not patched";
	if (!probe_works())
		return "a patched function gave a wrong result";
	if (api->stop())
		return api->error();
	return entry_sled_head() == compiled ? NULL : "the sled was not restored";
}

static const char *switch_under_load(const struct api *api)
{
	const char *problem = NULL;
	struct worker worker = { .works = true };
	pthread_t thread;

	if (pthread_create(&thread, NULL, keep_calling, &worker))
		return "cannot start a thread";
	while (!worker.is_running)
		usleep(100);
	for (int i = 0; i < SELF_TEST_SWITCHES && !problem; i++)
		problem = record_calls(api, "output=switched.trace ring=64K");
	worker.must_stop = true;
	pthread_join(thread, NULL);
	return problem || worker.works ? problem
				       : "a function gave a wrong result while being patched";
}

static const char *run_in_child(const char *runtime, const char *folder)
{
	unsetenv("LUGE_OPTIONS");
	unsetenv("XRAY_OPTIONS");
	alarm(TIMEOUT_SECONDS);
	if (chdir(folder))
		return strerror(errno);

	void *library = dlopen(runtime, RTLD_NOW);
	struct api api;

	if (!library || !(api.start = dlsym(library, "luge_start")) ||
	    !(api.stop = dlsym(library, "luge_stop")) ||
	    !(api.error = dlsym(library, "luge_error")))
		return dlerror();

	const char *problem = record_calls(&api, "output=" COUNTED_TRACE);

	return problem ? problem : switch_under_load(&api);
}

/* In a child, since a system that forbids patching may kill the process rather than refuse. */
static char *make_trace(const char *runtime, const char *folder)
{
	char *shared =
		mmap(NULL, PROBLEM_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANON, -1, 0);
	char *problem = NULL;
	int how = 0;

	signal(SIGCHLD, SIG_DFL);

	const pid_t child = shared == MAP_FAILED ? -1 : fork();

	if (!child) {
		const char *text = run_in_child(runtime, folder);

		snprintf(shared, PROBLEM_SIZE, "%s", text ? text : "");
		_exit(text != NULL);
	}
	if (child < 0 || waitpid(child, &how, 0) < 0)
		problem = format_text("cannot run the test process: %s", strerror(errno));
	else if (WIFSIGNALED(how))
		problem = format_text("the test process was killed: %s", strsignal(WTERMSIG(how)));
	else if (WEXITSTATUS(how))
		problem = format_text("%s", *shared ? shared : "the test process failed");
	if (shared != MAP_FAILED)
		munmap(shared, PROBLEM_SIZE);
	return problem;
}

/* The command may have been built with sleds itself, so the probe is picked out by its count. */
static char *check_trace(const char *path)
{
	struct input input = { 0 };
	char *problem = NULL;
	bool found = false;

	words_add(&input.files, path);

	struct stats *stats =
		input_try_open(&input) ? stats_build(input.walker, &input.error) : NULL;

	input_close(&input);
	if (!stats)
		return format_text("%s", input.error.text);
	for (size_t i = 0; i < stats->function_count; i++)
		found |= stats->functions[i].calls == SELF_TEST_CALLS &&
			 !stats->functions[i].unfinished;
	if (!found)
		problem = format_text("%d calls were made, but the trace holds %" PRIu64 " events",
				      SELF_TEST_CALLS, stats->totals.events);
	stats_free(stats);
	return problem;
}

static enum luge_clock_source clock_of(const char *path)
{
	struct luge_file_header header = { 0 };
	FILE *file = fopen(path, "rb");

	if (file) {
		if (!fread(&header, sizeof header, 1, file))
			header.clock_source = 0;
		fclose(file);
	}
	return header.clock_source == LUGE_CLOCK_COUNTER ? LUGE_CLOCK_COUNTER
							 : LUGE_CLOCK_MONOTONIC;
}

static void remove_folder(const char *folder)
{
	DIR *listing = opendir(folder);

	if (!listing)
		return;
	for (const struct dirent *entry; (entry = readdir(listing));) {
		char *path = format_text("%s/%s", folder, entry->d_name);

		unlink(path);
		free(path);
	}
	closedir(listing);
	rmdir(folder);
}

char *self_test_run(const char *runtime, enum luge_clock_source *clock)
{
	const char *setting = getenv("TMPDIR");
	const char *parent = setting && *setting ? setting : "/tmp";
	char *folder = format_text("%s/luge-doctor-XXXXXX", parent);

	if (!mkdtemp(folder)) {
		free(folder);
		return format_text("cannot make a folder in %s: %s", parent, strerror(errno));
	}

	char *path = format_text("%s/" COUNTED_TRACE, folder);
	char *problem = make_trace(runtime, folder);

	if (!problem)
		problem = check_trace(path);
	*clock = clock_of(path);
	remove_folder(folder);
	free(path);
	free(folder);
	return problem;
}
