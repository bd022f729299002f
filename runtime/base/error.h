/* How the runtime tells of trouble. */
#ifndef LUGE_RUNTIME_BASE_ERROR_H
#define LUGE_RUNTIME_BASE_ERROR_H

#include <stddef.h>

/* Sets the text for luge_error(), and returns `error`, which is a -errno. */
__attribute__((format(printf, 2, 3))) int luge_fail(int error, const char *format, ...);

/* Remembers what standard error is. Nothing is written to it once it has become something else. */
void luge_note_standard_error(void);

/* One line on standard error, after "luge: ". Signals must be blocked, as they are in the guard. */
__attribute__((format(printf, 1, 2))) void luge_warn(const char *format, ...);

/* The same for bytes that are ready to go. */
void luge_write_standard_error(const char *text, size_t size);

#endif
