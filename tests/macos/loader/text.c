/* Strings and stdio. A FILE is glibc's, which Mach-O code only passes along. */
#include "shim.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

EXPORT(__stdinp, (void *)&stdin);
EXPORT(__stdoutp, (void *)&stdout);
EXPORT(__stderrp, (void *)&stderr);
EXPORT(__bzero, bzero);

FORWARD(fdopen);
FORWARD(fopen);
FORWARD(strtol);
FORWARD(strtoul);
FORWARD(strtoull);

/* NOLINTBEGIN(clang-analyzer-security.VAList): cpu_import_list() does what va_copy() would */

SHIM(int, vsnprintf, char *text, size_t size, const char *format, void *darwin_list)
{
	va_list list;

	cpu_import_list(&list, darwin_list);
	return vsnprintf(text, size, format, list);
}

SHIM(int, vasprintf, char **text, const char *format, void *darwin_list)
{
	va_list list;

	cpu_import_list(&list, darwin_list);
	return vasprintf(text, format, list);
}

/* NOLINTEND(clang-analyzer-security.VAList) */

/* The body of a function that ends in `format, ...`. */
#define RETURN_PRINTED(function, ...)                                 \
	va_list list;                                                 \
	START_VARIADIC(list, format);                                 \
	const int size_printed = function(__VA_ARGS__, format, list); \
	va_end(list);                                                 \
	return size_printed

SHIM(int, printf, const char *format, ...)
{
	RETURN_PRINTED(vfprintf, stdout);
}

SHIM(int, fprintf, FILE *file, const char *format, ...)
{
	RETURN_PRINTED(vfprintf, file);
}

SHIM(int, dprintf, int fd, const char *format, ...)
{
	RETURN_PRINTED(vdprintf, fd);
}

SHIM(int, snprintf, char *text, size_t size, const char *format, ...)
{
	RETURN_PRINTED(vsnprintf, text, size);
}

SHIM(size_t, strlcpy, char *to, const char *from, size_t size)
{
	return (size_t)snprintf(to, size, "%s", from);
}

SHIM(int, fnmatch, const char *glob, const char *text, int flags)
{
	static const struct pair known[] = { { 1, FNM_NOESCAPE }, { 2, FNM_PATHNAME } };

	return fnmatch(glob, text, flags_from_darwin(known, COUNT(known), flags));
}
