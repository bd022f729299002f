/* Shares a query's reading out among the CPUs. Each worker has a walker of its own, and takes parts
 * of threads until none is left. The query then adds up their results. */
#ifndef LUGE_READER_CALLS_WORKERS_H
#define LUGE_READER_CALLS_WORKERS_H

#include "reader/calls/walk.h"

#define ALL_THREADS SIZE_MAX

struct worker;

/* Gives the worker's next part, or returns false. A profile is one part. */
bool worker_next(struct worker *worker, struct thread_part *part);

/* A worker's whole job, as a walker_task. If it sets `*must_retry`, its pool is cleared, and it is
 * called once more for the same parts. */
typedef void *worker_task(struct walker *walker, struct worker *worker, bool *must_retry);

struct worker_results {
	size_t count; /* if 1, the result lies in the pool of the walker that was given */
	void *items[];
};

/* For a task of walker_run(). Covers one thread, or ALL_THREADS. Freeing what it returns also frees
 * the results, unless there is only one. */
struct worker_results *workers_run(struct walker *walker, size_t thread, worker_task *task);

#endif
