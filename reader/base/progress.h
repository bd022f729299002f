/* How far a long task has come. */
#ifndef LUGE_READER_BASE_PROGRESS_H
#define LUGE_READER_BASE_PROGRESS_H

#include <stdint.h>

enum progress_stage {
	PROGRESS_OPENING,
	PROGRESS_CONVERTING, /* an XRay log */
	PROGRESS_READING,
};

/* `update` may be NULL. It is called often, on the thread that does the work, with amounts in
 * bytes. A query that reads the events several times counts up from 0 each time. */
struct progress {
	void (*update)(void *context, enum progress_stage stage, uint64_t done, uint64_t total);
	void *context;
};

static inline void progress_update(const struct progress *progress, enum progress_stage stage,
				   uint64_t done, uint64_t total)
{
	if (progress->update)
		progress->update(progress->context, stage, done, total);
}

#endif
