#include "dyld.h"
#include "loader.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { EXIT_LOADER_FAILED = 97 };

char **program_arguments;

void die(const char *format, ...)
{
	char text[512];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof text, format, arguments);
	va_end(arguments);
	dprintf(STDERR_FILENO, "loader: %s\n", text);
	_exit(EXIT_LOADER_FAILED);
}

/* Read each time, so that a program can change it as it goes. */
bool refuses(const char *what)
{
	const char *list = getenv("LOADER_REFUSES");

	return list && strstr(list, what);
}

int main(int argc, char **argv)
{
	if (argc < 2)
		die("usage: loader PROGRAM [ARGUMENT...]");
	program_arguments = argv + 1;
	watch_for_faults();
	adopt_main_thread();
	return dyld_launch(argv[1])(argc - 1, program_arguments, environ);
}
