#include "cli/trace/source.h"

#include <stddef.h>

struct source_reader *source_open(const char *path)
{
	(void)path;
	return NULL;
}

const char *source_find(struct source_reader *reader, uint64_t address, unsigned *line)
{
	(void)reader;
	(void)address;
	*line = 0;
	return NULL;
}

void source_close(struct source_reader *reader)
{
	(void)reader;
}
