/* What the safety programs share. They check themselves, and print "expect NAME ENTRIES EXITS" for
 * each function whose events the trace must hold; a tail call counts as an exit. */
#ifndef SAFETY_CHECK_H
#define SAFETY_CHECK_H

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define TRACED __attribute__((noinline))
#define UNTRACED __attribute__((xray_never_instrument))
#define HELPER UNTRACED __attribute__((unused)) static

/* Stops the optimiser from merging, hoisting or dropping calls. */
#define KEEP() __asm__ volatile("" ::: "memory")
#define LEAF(name)               \
	TRACED long name(long x) \
	{                        \
		KEEP();          \
		return x + 1;    \
	}

#define CHECK(condition) ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, #condition))
#define EXPECT_OPEN(function, entries, exits) \
	dprintf(1, "expect %s %ld %ld\n", #function, (long)(entries), (long)(exits))
#define EXPECT(function, calls) EXPECT_OPEN(function, calls, calls)

/* More calls than any one buffer holds. */
enum { MANY = 100000 };

__attribute__((noreturn)) HELPER void check_failed(const char *file, int line, const char *text)
{
	dprintf(2, "%s:%d: failed: %s (errno %d)\n", file, line, text, errno);
	_exit(70);
}

HELPER void call(long (*function)(long), long times)
{
	for (long i = 0; i < times; i++)
		CHECK(function(i) == i + 1);
}

HELPER pthread_t spawn(void *(*body)(void *), void *argument)
{
	pthread_t thread;

	CHECK(!pthread_create(&thread, NULL, body, argument));
	return thread;
}

HELPER void *join(pthread_t thread)
{
	void *result;

	CHECK(!pthread_join(thread, &result));
	return result;
}

/* Runs `count` threads at once, each given its index, and waits for them. */
HELPER void in_threads(void *(*body)(void *), intptr_t count)
{
	pthread_t threads[64];

	for (intptr_t i = 0; i < count; i++)
		threads[i] = spawn(body, (void *)i);
	for (intptr_t i = 0; i < count; i++)
		join(threads[i]);
}

HELPER int wait_for(pid_t child)
{
	int status;

	CHECK(child > 0 && waitpid(child, &status, 0) == child);
	return status;
}

HELPER long count_mappings(void)
{
	FILE *file = fopen("/proc/self/maps", "r");
	long lines = 0;

	CHECK(file);
	for (int byte; (byte = getc(file)) != EOF;)
		lines += byte == '\n';
	fclose(file);
	return lines;
}

/* Waits for the test to write a line or to close the pipe. */
HELPER void await_test(void)
{
	char byte;

	dprintf(1, "waiting %d\n", getpid());
	CHECK(read(0, &byte, 1) >= 0);
}

#endif
