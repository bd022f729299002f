#include "reader/symbols/parameters.h"

const bool parameters_need_libdw = true;

struct parameter_reader *parameters_open(struct pool *pool, const struct binary_file *file)
{
	(void)pool;
	(void)file;
	return NULL;
}

bool parameters_choose(struct parameter_reader *reader, const struct luge_binary *binary,
		       const struct luge_symbol *function, uint64_t body)
{
	(void)reader;
	(void)binary;
	(void)function;
	(void)body;
	return false;
}

struct parameter_finding parameters_find(struct parameter_reader *reader,
					 struct luge_capture_value *value)
{
	(void)reader;
	(void)value;
	return (struct parameter_finding){ 0 };
}
