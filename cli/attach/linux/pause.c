#include "cli/attach/linux/pause.h"

#include "cli/attach/linux/access.h"
#include "cli/attach/linux/proc.h"
#include "cli/attach/linux/tracee.h"
#include "cli/attach/linux/tracer.h"
#include "cli/core/memory.h"
#include "common/clock.h"

#include <stdlib.h>
#include <unistd.h>

enum {
	MS = 1000000,
	MOST_TRIES = 100,
	LONGEST_GAP_US = 20000,
	PATIENCE_MS = 100, /* for which threads are held while another has yet to stop */
};

#define WILL_NOT_STOP "one of its threads does not stop, as in a wait for a disk: try again"

struct pause {
	pid_t pid;
	bool (*work)(const struct paused_thread *threads, size_t count, void *context);
	void *context;
	struct thread_ids listed;
	struct tracee *tracees;
	size_t count;
	size_t capacity;
};

static bool is_held(const struct pause *pause, size_t count, pid_t tid)
{
	for (size_t i = 0; i < count; i++)
		if (pause->tracees[i].tid == tid && pause->tracees[i].state != TRACEE_GONE)
			return true;
	return false;
}

static void seize_new_threads(struct pause *pause)
{
	const size_t earlier = pause->count;

	proc_list_threads(pause->pid, &pause->listed);
	pause->tracees = reserve(pause->tracees, &pause->capacity, earlier + pause->listed.count,
				 sizeof *pause->tracees);
	for (size_t i = 0; i < pause->listed.count; i++)
		if (!is_held(pause, earlier, pause->listed.items[i]))
			pause->tracees[pause->count++] = tracee_seize(pause->listed.items[i]);
}

/* A listing can miss threads while others end, so the kernel's count decides. It includes a first
 * thread that has ended. */
static bool stop_all(struct pause *pause)
{
	const uint64_t deadline_ns = luge_monotonic_ns() + (uint64_t)PATIENCE_MS * MS;

	do {
		size_t stopped = 0;

		seize_new_threads(pause);
		for (size_t i = 0; i < pause->count; i++)
			stopped += tracee_await(&pause->tracees[i], deadline_ns);
		if (!stopped && !proc_living_thread(pause->pid))
			tracer_fail("it has ended");
		stopped += proc_has_ended(pause->pid);
		if (stopped == (size_t)proc_status_number(pause->pid, "Threads"))
			return true;
	} while (luge_monotonic_ns() < deadline_ns);
	return false;
}

/* A thread can be let go only once it has stopped. None is kept waiting for another. */
static void release_all(struct pause *pause)
{
	for (bool has_late_thread = true; has_late_thread;) {
		has_late_thread = false;
		for (size_t i = 0; i < pause->count; i++) {
			tracee_await(&pause->tracees[i], 0);
			tracee_release(&pause->tracees[i]);
			has_late_thread |= pause->tracees[i].state == TRACEE_STOPPING &&
					   !proc_has_ended(pause->tracees[i].tid);
		}
		if (has_late_thread)
			usleep(1000);
	}
	pause->count = 0;
}

static bool do_work(const struct pause *pause)
{
	struct paused_thread *threads = allocate(pause->count, sizeof *threads);
	size_t count = 0;

	for (size_t i = 0; i < pause->count; i++) {
		const struct tracee *tracee = &pause->tracees[i];
		cpu_registers registers = tracee->registers;

		if (tracee->state != TRACEE_STOPPED)
			continue;
		cpu_rewind(tracee->tid, &registers);
		threads[count++] = (struct paused_thread){ tracee->tid, cpu_pc(&registers),
							   cpu_sp(&registers) };
	}
	tracer_limit_time(NULL);

	const bool is_done = pause->work(threads, count, pause->context);

	tracer_limit_time(WILL_NOT_STOP);
	free(threads);
	return is_done;
}

static int pause_and_work(void *context)
{
	struct pause *pause = context;
	bool has_stopped = false;

	close(access_open_memory(pause->pid));
	tracer_limit_time(WILL_NOT_STOP);
	for (unsigned tries = 1; tries <= MOST_TRIES; tries++) {
		const bool is_stopped = stop_all(pause);
		const bool is_done = is_stopped && do_work(pause);

		release_all(pause);
		if (is_done)
			return -1;
		has_stopped |= is_stopped;
		usleep(tries * LONGEST_GAP_US / MOST_TRIES);
	}
	tracer_fail(has_stopped
			    ? "its threads were in the way each time that it was paused: try again"
			    : WILL_NOT_STOP);
}

const char *process_pause(pid_t pid,
			  bool (*work)(const struct paused_thread *threads, size_t count,
				       void *context),
			  void *context)
{
	struct pause pause = { .pid = pid, .work = work, .context = context };
	int none;

	return tracer_run(pause_and_work, &pause, &none);
}
