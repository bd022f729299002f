/* Why tracing a program would give an empty trace, judged from its file alone. */
#ifndef LUGE_CLI_INSPECT_DIAGNOSE_H
#define LUGE_CLI_INSPECT_DIAGNOSE_H

#include "reader/symbols/binary_file.h"

enum finding {
	FINDING_NONE,
	FINDING_DOUBT, /* the trace may be empty, or thinner than expected */
	FINDING_FAULT, /* it will be empty */
};

typedef void finding_printer(void *context, enum finding finding, const char *text);

finding_printer remark_finding;

/* Gives each finding, with what to do about it, to `print`. Returns the worst. */
enum finding diagnose_file(const struct binary_file *file, finding_printer *print, void *context);

/* Prints as remarks the findings about the program that a command with this first word runs, and
 * returns whether they explain an empty trace. Of a script it judges the interpreter. */
bool diagnose_program(const char *path_or_name);

/* Remarks on what macOS bars, for which it may kill a program without a word. Returns false if the
 * program is the one meant to be traced; any other, such as the system's shell, may yet start it.
 */
bool diagnose_before_running(const char *path);

#endif
