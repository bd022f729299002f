/* Does what each line of its input says, and answers "done". So a test knows every count.
 *
 *   work N      N requests, each with one call of parse() and LEAVES of leaf()
 *   slow MS     a request that waits for so long, marked with the whole line
 *   hang 0      a request that never ends
 *   thread N    N requests in a thread of their own, and fork N in a process
 *   wide N      every path of N calls among four functions
 *   deep N      those of 7, under N nested calls
 *   snap N      a snapshot, in snap-N.luge
 */
#include <luge.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define TRACED __attribute__((noinline, disable_tail_calls))
#define KEEP() __asm__ volatile("")

#ifndef LEAVES
#define LEAVES 2
#endif
#ifndef LEAF_SYMBOL
#define LEAF_SYMBOL "leaf"
#endif

void leaf(void) __asm__(LEAF_SYMBOL);

TRACED void leaf(void)
{
	KEEP();
}

TRACED static void parse(void)
{
	for (int at = 0; at < LEAVES; at++)
		leaf();
}

TRACED static void wait_for_disk(long ms)
{
	if (ms < 0)
		pause();
	else
		usleep((useconds_t)ms * 1000);
}

TRACED static void request(long ms, const char *mark)
{
	parse();
	if (mark) {
		luge_mark(mark);
		wait_for_disk(ms);
	}
}

TRACED static void *work(void *count)
{
	for (long left = *(long *)count; left; left--)
		request(0, NULL);
	return NULL;
}

static void fan_out(long depth);

#define BRANCH(name)                          \
	TRACED static void name(long depth)   \
	{                                     \
		fan_out(depth);               \
		__asm__ volatile("# " #name); \
	}
BRANCH(north)
BRANCH(east)
BRANCH(south)
BRANCH(west)

__attribute__((always_inline)) static inline void fan_out(long depth)
{
	if (!depth)
		return;
	north(depth - 1);
	east(depth - 1);
	south(depth - 1);
	west(depth - 1);
}

TRACED static void descend(long depth)
{
	if (depth)
		descend(depth - 1);
	else
		fan_out(7);
	KEEP();
}

static void obey(const char *line, long number)
{
	pthread_t thread;
	char path[32];

	snprintf(path, sizeof path, "snap-%ld.luge", number);
	if (!strncmp(line, "work", 4))
		work(&number);
	else if (!strncmp(line, "slow", 4))
		request(number, line);
	else if (!strncmp(line, "hang", 4))
		request(-1, line);
	else if (!strncmp(line, "wide", 4))
		fan_out(number);
	else if (!strncmp(line, "deep", 4))
		descend(number);
	else if (!strncmp(line, "snap", 4))
		luge_snapshot(path, 0);
	else if (!strncmp(line, "thread", 6) && !pthread_create(&thread, NULL, work, &number))
		pthread_join(thread, NULL);
	else if (!strncmp(line, "fork", 4) && !fork())
		_exit(work(&number) != NULL);
	wait(NULL);
}

int main(void)
{
	for (char line[256]; fgets(line, sizeof line, stdin);) {
		line[strcspn(line, "\n")] = '\0';
		obey(line, strtol(line + strcspn(line, " "), NULL, 10));
		puts("done");
		fflush(stdout);
	}
	return 0;
}
