#include "reader/calls/workers.h"

#include "reader/base/order.h"
#include "reader/calls/filter.h"

#include <pthread.h>

/* Each part begins with a walk over the outlines before it, at about this part of the cost of
 * reading those blocks whole. More parts would only repeat that. */
enum { MOST_PARTS_OF_A_THREAD = 32 };

struct job {
	const struct walker *owner;
	worker_task *task;
	struct thread_part *parts;
	size_t count;
	size_t capacity;
	_Atomic size_t next;
	struct worker *_Atomic *takers; /* by part */
};

struct worker {
	struct job *job;
	struct progress progress;
	bool is_retrying;
	size_t next_to_retry;
	pthread_t thread;
	bool has_thread;
	void *result;
	struct read_error error;
};

bool worker_next(struct worker *worker, struct thread_part *part)
{
	struct job *job = worker->job;
	size_t index;

	if (worker->is_retrying) {
		while (worker->next_to_retry < job->count &&
		       job->takers[worker->next_to_retry] != worker)
			worker->next_to_retry++;
		index = worker->next_to_retry++;
	} else {
		index = job->next++;
	}
	if (index >= job->count)
		return false;
	job->takers[index] = worker;
	*part = job->parts[index];
	return true;
}

static void *work(struct walker *walker, const void *arguments)
{
	struct worker *worker = *(struct worker *const *)arguments;
	bool must_retry = false;
	void *result = worker->job->task(walker, worker, &must_retry);

	if (!must_retry)
		return result;
	pool_clear(&walker->pool);
	worker->is_retrying = true;
	return worker->job->task(walker, worker, &must_retry);
}

static void *work_alone(void *argument)
{
	struct worker *worker = argument;
	const struct walker *owner = worker->job->owner;
	struct walker *walker =
		walker_create(owner->trace, &owner->selection, worker->progress, &worker->error);

	if (walker)
		worker->result = walker_run(walker, work, (const void *)&worker, &worker->error);
	walker_destroy(walker);
	return NULL;
}

static uint64_t bytes_of(const struct walker *walker, size_t thread)
{
	return walker_selects(walker, thread) ? walker->trace->threads[thread].stream->bytes : 0;
}

/* A thread is divided only if a part can be reached quickly. */
static void add_parts(struct walker *walker, struct job *job, size_t thread, uint64_t bytes_each)
{
	const struct stream *stream = walker->trace->threads[thread].stream;
	const bool can_divide = stream->outlined_bytes >= stream->bytes - stream->bytes / 8 &&
				!filter_applies(walker, thread);
	const uint64_t wanted = (bytes_of(walker, thread) + bytes_each / 2) / bytes_each;
	const size_t count = can_divide ? least(greatest(wanted, 1),
						least(MOST_PARTS_OF_A_THREAD, stream->block_count))
					: 1;

	job->parts = pool_reserve(&walker->lasting, job->parts, &job->capacity, job->count + count,
				  sizeof *job->parts);
	for (size_t at = 0; at < count; at++)
		job->parts[job->count++] = (struct thread_part){
			thread,
			{ stream->block_count * at / count,
			  at + 1 < count ? stream->block_count * (at + 1) / count : SIZE_MAX }
		};
}

static void free_results(void *memory)
{
	const struct worker_results *results = memory;

	for (size_t at = 0; results->count > 1 && at < results->count; at++)
		pool_free_group(results->items[at]);
}

/* Nothing here may fail through the trap before all have ended. One that gets no thread leaves its
 * parts to the others, and then has none. */
static struct worker_results *run_together(struct walker *walker, struct job *job, size_t count)
{
	struct worker *workers = pool_allocate(&walker->pool, count, sizeof *workers);
	struct worker_results *results =
		pool_allocate(&walker->pool, 1, sizeof *results + count * sizeof *results->items);
	const struct read_error *error = NULL;

	results->count = count;
	pool_set_cleanup(results, free_results);
	workers->progress = walker->buffers.progress;
	for (struct worker *worker = workers + count; worker-- > workers;) {
		worker->job = job;
		worker->has_thread = worker > workers &&
				     !pthread_create(&worker->thread, NULL, work_alone, worker);
	}
	for (size_t at = 0; at < count; at++) {
		if (workers[at].has_thread)
			pthread_join(workers[at].thread, NULL);
		else
			work_alone(&workers[at]);
		results->items[at] = workers[at].result;
		error = workers[at].result ? error : &workers[at].error;
	}
	if (error)
		trap_raise(&walker->trap, error);
	pool_free(workers);
	return results;
}

static struct worker_results *run_here(struct walker *walker, struct job *job)
{
	struct worker *worker = &(struct worker){ .job = job };
	void *result = work(walker, (const void *)&worker);
	struct worker_results *results =
		pool_allocate(&walker->pool, 1, sizeof *results + sizeof *results->items);

	results->count = 1;
	results->items[0] = result;
	return results;
}

/* The job lies in the walker's lasting pool, since a retry clears the other. */
struct worker_results *workers_run(struct walker *walker, size_t thread, worker_task *task)
{
	const size_t first = thread == ALL_THREADS ? 0 : thread;
	const size_t end = thread == ALL_THREADS ? walker->trace->thread_count : thread + 1;
	struct job job = { .owner = walker, .task = task };
	uint64_t bytes = 0;

	for (size_t at = first; at < end; at++)
		bytes += bytes_of(walker, at);

	const size_t wanted = 1 + least(walker->cpus - 1, bytes / walker->least_bytes_each);

	for (size_t at = first; at < end; at++)
		add_parts(walker, &job, at, bytes / wanted + 1);
	job.takers = pool_allocate(&walker->lasting, job.count, sizeof *job.takers);

	const size_t count = least(wanted, job.count);
	struct worker_results *results =
		count > 1 ? run_together(walker, &job, count) : run_here(walker, &job);

	pool_free(job.parts);
	pool_free((void *)job.takers);
	return results;
}
