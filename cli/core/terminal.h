/* What the terminal, if there is one, can show: width, colour and progress. */
#ifndef LUGE_CLI_CORE_TERMINAL_H
#define LUGE_CLI_CORE_TERMINAL_H

#include <stddef.h>
#include <stdint.h>

/* The columns of standard output: $COLUMNS, else the terminal's, else 0 for a file or pipe. */
size_t terminal_width(void);

enum style { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_RED, STYLE_GREEN, STYLE_YELLOW, STYLE_CYAN };

/* What switches standard output to the style: "" off a terminal, and under NO_COLOR. */
const char *terminal_style(enum style style);

/* Shows "luge: WHAT 42%" on standard error, if that is a terminal, once the command has run for a
 * second. Cheap enough to call every millisecond. */
void progress_show(const char *what, uint64_t done, uint64_t total);

/* Erases that line. Messages and the end of the program do so by themselves. */
void progress_clear(void);

/* For a command that prints as it reads: no progress from now on if the two share a terminal. */
void progress_yield_to_output(void);

#endif
