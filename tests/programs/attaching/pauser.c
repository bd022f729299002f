/* usage: pauser PID TIMES REFUSALS. Pauses the process that many times. Each time the work fails
 * REFUSALS times first, and waits while the file "stall" is there. It prints the threads that it
 * was last given, as "TID PC SP", and checks that they are all of them, and stopped. */
#include "cli/attach/linux/pause.h"
#include "safety/check.h"

#include <dirent.h>

static pid_t pid;

static bool is_given(const struct paused_thread *threads, size_t count, long tid)
{
	while (count && threads[count - 1].tid != tid)
		count--;
	return count;
}

static char state_of(const char *tid)
{
	char text[512];

	snprintf(text, sizeof text, "/proc/%d/task/%s/stat", pid, tid);

	FILE *file = fopen(text, "r");

	CHECK(file && fgets(text, sizeof text, file) && !fclose(file));
	return strrchr(text, ')')[2];
}

static bool work(const struct paused_thread *threads, size_t count, void *refusals)
{
	char path[64];

	snprintf(path, sizeof path, "/proc/%d/task", pid);

	DIR *folder = opendir(path);

	CHECK(folder);
	for (const struct dirent *entry; (entry = readdir(folder));)
		CHECK(*entry->d_name == '.' || state_of(entry->d_name) == 'Z' ||
		      (state_of(entry->d_name) == 't' &&
		       is_given(threads, count, strtol(entry->d_name, NULL, 10))));
	closedir(folder);
	if ((*(long *)refusals)--)
		return false;
	for (size_t i = 0; i < count; i++)
		dprintf(1, "%d %lu %lu\n", threads[i].tid, threads[i].pc, threads[i].sp);
	while (!access("stall", F_OK))
		usleep(1000);
	return true;
}

int main(int count, char **words)
{
	CHECK(count == 4);
	pid = (pid_t)strtol(words[1], NULL, 10);
	for (long times = strtol(words[2], NULL, 10); times--;) {
		long refusals = strtol(words[3], NULL, 10);
		const char *failure = process_pause(pid, work, &refusals);

		if (failure) {
			dprintf(2, "%s\n", failure);
			return 1;
		}
	}
	return 0;
}
