#include "reader/index/loader.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MOST_WARNINGS = 100 };

void loader_warn(struct loader *loader, const char *format, ...)
{
	struct trace *trace = loader->trace;
	char text[2048];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof text, format, arguments);
	va_end(arguments);

	const size_t size = strlen(text);

	if (trace->warning_count > MOST_WARNINGS ||
	    hash_map_set(loader->pool, &loader->warnings_by_text, hash_bytes(0, text, size), 1))
		return;
	trace->warnings = (const char **)pool_reserve(
		loader->pool, (void *)trace->warnings, &loader->warning_capacity,
		trace->warning_count + 1, sizeof *trace->warnings);
	trace->warnings[trace->warning_count] = trace->warning_count < MOST_WARNINGS
							? pool_copy(loader->pool, text, size)
							: "further warnings are left out";
	trace->warning_count++;
}

void loader_finish(struct loader *loader)
{
	hash_map_free(&loader->modules_by_content);
	hash_map_free(&loader->functions_by_name);
	hash_map_free(&loader->counts_by_name);
	hash_map_free(&loader->warnings_by_text);
}
