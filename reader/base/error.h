/* Why the reader could not do what it was asked. */
#ifndef LUGE_READER_BASE_ERROR_H
#define LUGE_READER_BASE_ERROR_H

enum read_failure {
	READ_NO_MEMORY,
	READ_NO_SCRATCH,    /* a temporary file could not be written */
	READ_BAD_FILE,      /* a trace or a binary is missing, unreadable or of another kind */
	READ_BAD_SELECTION, /* a selector does not apply to this trace */
	READ_BUSY,          /* a walker was used from within one of its own callbacks */
};

struct read_error {
	enum read_failure kind;
	char text[4096]; /* for the user; it quotes paths, so it can hold any bytes */
};

#define OUT_OF_MEMORY "out of memory"

__attribute__((format(printf, 3, 4))) void
read_error_set(struct read_error *error, enum read_failure kind, const char *format, ...);

#endif
