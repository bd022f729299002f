/* The assembly that `gcc -dp` writes, as lines and functions. That flag ends each instruction with
 * a comment that names the pattern which made it, and so tells a tail call from any other jump:
 *
 *	jmp	*%rax	# 36	[c=19 l=4]  *sibcall_value
 */
#ifndef LUGE_CLI_ASSEMBLE_LISTING_H
#define LUGE_CLI_ASSEMBLE_LISTING_H

#include "patcher/sled.h"

#include <stdbool.h>
#include <stddef.h>

enum line_kind {
	LINE_OTHER,       /* a directive, a comment, or a label that no branch names */
	LINE_TARGET,      /* a label such as .L5 */
	LINE_INSTRUCTION, /* one of gcc's own */
	LINE_INLINE,      /* any line of the program's inline assembly */
};

/* How a line leaves its function. The listing leaves that to the code for each CPU. */
enum line_exit { LINE_STAYS, LINE_RETURNS, LINE_TAIL_CALLS, LINE_LEAVES_STRANGELY };

struct line {
	const char *text;
	const char *pattern; /* empty without that comment, as on the later lines of one pattern */
	size_t number;
	enum line_kind kind;
	enum line_exit exit;
};

struct listing {
	struct line *lines;
	size_t count;
	bool has_patterns; /* if not, gcc did not write it */
	enum luge_cpu cpu; /* if it has */
};

/* From the label of its symbol up to its .size, so with its cold part, which lies in between. */
struct listed_function {
	struct line *label;
	struct line *end;
	const char *section; /* the directive that last chose one; empty if it may not have been
				gcc's */
};

/* Cuts `text` in place. The caller frees `lines`. */
struct listing listing_read(char *text);

/* Moves `function`, which starts zeroed, to the next one. Returns false after the last. */
bool listing_next_function(const struct listing *listing, struct listed_function *function);

/* Whether the line is gcc's own, and starts so after its indent. A space in `words` also stands for
 * a tab, and the last word must be whole. */
bool line_is(const struct line *line, const char *words);

/* Whether the name of its pattern contains `part`. */
bool line_has_pattern(const struct line *line, const char *part);

/* The first label such as .L5 in `text`, or NULL. */
const char *find_target(const char *text);

#endif
