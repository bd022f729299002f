#include "cli/core/memory.h"

#include "cli/core/message.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *allocate(size_t count, size_t size)
{
	void *items = calloc(count ? count : 1, size);

	if (!items)
		fail("out of memory");
	return items;
}

void *reserve(void *items, size_t *capacity, size_t wanted, size_t size)
{
	if (items && wanted <= *capacity)
		return items;

	const size_t doubled = *capacity ? *capacity * 2 : 8;
	const size_t grown = wanted > doubled ? wanted : doubled;
	size_t bytes;
	char *moved = __builtin_mul_overflow(grown, size, &bytes) ? NULL : realloc(items, bytes);

	if (!moved)
		fail("out of memory");
	memset(moved + *capacity * size, 0, bytes - *capacity * size);
	*capacity = grown;
	return moved;
}

char *format_text(const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	const int size = vasprintf(&text, format, arguments);
	va_end(arguments);
	if (size < 0)
		fail("out of memory");
	return text;
}
