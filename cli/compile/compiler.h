/* Finding the compiler, and asking it what a command line would do. */
#ifndef LUGE_CLI_COMPILE_COMPILER_H
#define LUGE_CLI_COMPILE_COMPILER_H

#include "cli/core/words.h"

enum language { LANGUAGE_C, LANGUAGE_CXX };

enum { OLDEST_CLANG = 14, OLDEST_GCC = 8 };

/* The environment variable that names the compiler. */
const char *compiler_variable(enum language language);

/* Adds the words that run it: those in the variable, or else the newest clang on PATH, or else
 * gcc. Returns false if there is none. */
bool compiler_find(enum language language, struct words *command);

/* Whatever is not gcc is treated as clang. */
bool compiler_is_gcc(const struct words *compiler);

struct compiler_plan {
	char *text;          /* holds the strings below */
	const char *version; /* such as "Debian clang version 22.1.8"; NULL if it is neither */
	bool is_gcc;
	int release;        /* of LLVM or gcc */
	const char *target; /* the triple */
	bool lacks_value;   /* the last flag does, and would take any word added after it */
	struct words link;  /* the linker's command line; empty if nothing would be linked */
	struct words *jobs; /* every command line, that one included */
	size_t job_count;
};

/* Has the compiler read `arguments` without carrying them out. Only it knows every spelling of
 * every flag, and what its response and configuration files add. Returns false, with errno set, if
 * it cannot be run. */
bool compiler_plan(const struct words *compiler, char *const *arguments,
		   struct compiler_plan *plan);
void compiler_plan_free(struct compiler_plan *plan);

#endif
