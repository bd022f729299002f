#include "reader/symbols/source.h"

struct source_reader *source_open(struct pool *pool, const struct binary_file *file)
{
	(void)pool;
	(void)file;
	return NULL;
}

const char *source_find(struct source_reader *reader, uint64_t address, unsigned *line)
{
	(void)reader;
	(void)address;
	*line = 0;
	return NULL;
}
