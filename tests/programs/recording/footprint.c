/* What a flight recorder takes from its program: memory, and time in fork. */
#include "recording/load.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

enum { IDLE_THREADS = 200, BUSY_THREADS = 8, SMALL_STACK = 128 << 10 };

static atomic_int arrived;

HELPER void *call_and_idle(void *calls)
{
	call(parse, (intptr_t)calls);
	arrived++;
	for (;;)
		pause();
}

HELPER void start_idlers(int count, intptr_t calls)
{
	pthread_attr_t attributes;
	pthread_t thread;

	CHECK(!pthread_attr_init(&attributes) &&
	      !pthread_attr_setstacksize(&attributes, SMALL_STACK));
	for (int i = 1; i <= count; i++) {
		const int before = arrived;

		CHECK(!pthread_create(&thread, &attributes, call_and_idle, (void *)calls));
		while (arrived == before)
			usleep(100);
	}
}

HELPER long status_kib(const char *field)
{
	FILE *file = fopen("/proc/self/status", "r");
	char line[256];
	long kib = -1;

	CHECK(file);
	while (fgets(line, sizeof line, file))
		if (!strncmp(line, field, strlen(field)))
			kib = strtol(line + strlen(field), NULL, 10);
	CHECK(!fclose(file) && kib >= 0);
	return kib;
}

/* Prints the KiB of address space and of data that each takes. */
SCENARIO(idle_threads)
{
	start_idlers(1, 10);

	const long size = status_kib("VmSize:");
	const long data = status_kib("VmData:");

	start_idlers(IDLE_THREADS, 10);
	dprintf(1, "%ld %ld\n", (status_kib("VmSize:") - size) / IDLE_THREADS,
		(status_kib("VmData:") - data) / IDLE_THREADS);
}

/* Prints the KiB that filling a ring adds to what is locked. */
SCENARIO(locked_memory)
{
	CHECK(!mlockall(MCL_FUTURE));

	const long locked = status_kib("VmLck:");

	call(parse, 3L * MANY);
	dprintf(1, "%ld\n", status_kib("VmLck:") - locked);
}

static atomic_bool is_saved;

HELPER void *save(void *unused)
{
	CHECK(!luge_snapshot("saved", 0));
	is_saved = true;
	return unused;
}

HELPER off_t saved_size(void)
{
	struct stat status;

	return stat("saved", &status) ? 0 : status.st_size;
}

/* Whether a fork and a patching began and ended while a snapshot was being written. */
HELPER bool forks_during_a_snapshot(void)
{
	unlink("saved");
	is_saved = false;

	const pthread_t saver = spawn(save, NULL);

	while (saved_size() < 1 << 20 && !is_saved)
		continue;

	const pid_t child = fork();

	if (!child)
		_exit(luge_stop());
	CHECK(luge_patch("parse") == 1);

	const off_t size_by_then = saved_size();

	join(saver);
	CHECK(!wait_for(child));
	return size_by_then < saved_size();
}

SCENARIO(snapshot_and_fork)
{
	start_idlers(BUSY_THREADS, 5L * MANY);
	for (int tries = 1; !forks_during_a_snapshot(); tries++)
		CHECK(tries < 30);
}
