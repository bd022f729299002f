/* Commands and their flags. One table for each command drives parsing and --help. */
#ifndef LUGE_CLI_CORE_ARGS_H
#define LUGE_CLI_CORE_ARGS_H

#include <stdbool.h>

/* A table of flags ends with a row whose name is NULL. */
struct flag {
	int id; /* above 0, and distinct among the tables of one command */
	const char *name;
	char letter;       /* 0 if it has no short form */
	const char *value; /* what --help calls its value; NULL if it takes none */
	const char *help;
	bool is_switch; /* has no `value`, yet accepts one after '=' */
};

enum { MAX_FLAG_TABLES = 3 };

struct command;

struct args {
	const struct command *command;
	char **rest; /* the words not read yet, NULL-ended */
	bool flags_ended;
};

struct command {
	const char *name;
	const char *usage;   /* what follows the name; one line for each form */
	const char *summary; /* one line */
	const char *details; /* further paragraphs for --help, or NULL */
	const struct flag *flags[MAX_FLAG_TABLES];
	int (*run)(struct args *args); /* returns the exit status */
};

enum { ARG_END = 0, ARG_OPERAND = -1 };

/* Reads the next word: returns a flag's id, ARG_OPERAND or ARG_END, with the flag's value or the
 * operand in `*value`. Ends the program on --help. Names each flag that the command does not know,
 * and then ends the program in place of returning an operand or ARG_END. */
int args_next(struct args *args, const char **value);

/* Says what is wrong with the last flag, which then counts as one that is not known. */
void args_refuse(const char *problem);

void command_print_help(const struct command *command);

#endif
