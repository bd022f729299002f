/* What the command says on standard error, and how it ends when it cannot go on. */
#ifndef LUGE_CLI_CORE_MESSAGE_H
#define LUGE_CLI_CORE_MESSAGE_H

#include <stddef.h>

enum { EXIT_DONE = 0, EXIT_FAILED = 1, EXIT_USAGE = 2 };

/* Each prints "luge: ", the text with its control characters made visible, and a newline. */
__attribute__((format(printf, 1, 2))) void remark(const char *format, ...);
__attribute__((format(printf, 1, 2))) _Noreturn void fail(const char *format, ...);
__attribute__((format(printf, 1, 2))) _Noreturn void fail_usage(const char *format, ...);

#endif
