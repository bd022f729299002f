/* The flags that all reading commands share: which traces to read, and which part of them.
 *
 *	struct input input = { 0 };
 *	while ((id = args_next(args, &value)))
 *		if (!input_take_flag(&input, id, value))
 *			... one of the command's own flags ...
 *	const struct trace *trace = input_open(&input);
 */
#ifndef LUGE_CLI_INPUT_FLAGS_H
#define LUGE_CLI_INPUT_FLAGS_H

#include "cli/core/args.h"
#include "cli/input/input.h"

/* For a command's `flags`. Their ids are 1000 and up. */
extern const struct flag input_flags[];

/* The same without those for a store, which has no events. */
#define EVENT_INPUT_FLAGS (input_flags + 2)

/* Takes what args_next() returned if it is one of those flags, or an operand, which is a file. */
bool input_take_flag(struct input *input, int id, const char *value);

#endif
