/* Finding clang, and asking it what a command line would do. */
#ifndef LUGE_CLI_COMPILE_CLANG_H
#define LUGE_CLI_COMPILE_CLANG_H

#include "cli/core/words.h"

enum language { LANGUAGE_C, LANGUAGE_CXX };

/* The environment variable that names the compiler. */
const char *clang_variable(enum language language);

/* Adds the words that run clang: those in the variable, or else the newest one on PATH. Returns
 * false if there is none. */
bool clang_find(enum language language, struct words *command);

struct clang_plan {
	char *text;          /* holds the strings below */
	const char *version; /* such as "Debian clang version 22.1.8"; NULL if it is not clang */
	int release;         /* of LLVM */
	const char *target;  /* the triple */
	bool lacks_value;    /* the last flag does, and would take any word added after it */
	struct words link;   /* the linker's command line; empty if nothing would be linked */
	struct words *jobs;  /* every command line, that one included */
	size_t job_count;
};

/* Has clang read `arguments` without carrying them out. Only clang knows every spelling of every
 * flag, and what its response and configuration files add. Returns false, with errno set, if it
 * cannot be run. */
bool clang_plan(const struct words *compiler, char *const *arguments, struct clang_plan *plan);
void clang_plan_free(struct clang_plan *plan);

#endif
