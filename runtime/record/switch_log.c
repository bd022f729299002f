#include "runtime/record/switch_log.h"

void luge_switch_log_flush(struct luge_switch_log *log)
{
	struct luge_file *file = &log->recording->file;
	const size_t size = log->count * sizeof *log->ids;

	if (!log->count)
		return;

	const struct luge_switch_chunk head = {
		luge_file_chunk(file, LUGE_CHUNK_SWITCH, sizeof head + size), log->state, log->count
	};

	luge_description_add(&log->recording->description, &head, sizeof head, log->ids, size);
	log->count = 0;
}

void luge_switch_log_add(struct luge_switch_log *log, uint32_t id)
{
	log->ids[log->count++] = id;
	if (log->count == sizeof log->ids / sizeof *log->ids)
		luge_switch_log_flush(log);
}
