/* Aligned columns of figures, then a name, fitted to the terminal. */
#ifndef LUGE_CLI_REPORT_TABLE_H
#define LUGE_CLI_REPORT_TABLE_H

#include "cli/core/terminal.h"
#include "cli/input/input.h"
#include "reader/base/quantity.h"

enum { MOST_COLUMNS = 10 };

struct column {
	const char *title;
	int drop_rank; /* a narrow terminal drops the highest first; 0 always stays */
};

struct row {
	struct shown cells[MOST_COLUMNS];
	enum style style; /* of the first cell */
	char *prefix;     /* what stands before the name, such as a tree's branches; may be NULL */
	const char *name;
	bool is_function;          /* so its name is shortened as one, and kept distinct */
	const struct trace *trace; /* that has `function`; NULL if the name is all that is known */
	uint32_t function;
	const char *mark; /* follows the name; may be NULL */
	char *place;      /* shown last if there is room; may be NULL */
};

/* `columns` ends with a NULL title. One that no row fills in is left out. */
struct table {
	const struct column *columns;
	const char *name_title;
	struct row *rows;
	size_t count;
	size_t capacity;
};

/* A new, empty row, valid until the next. The table will free its `prefix` and `place`. */
struct row *table_add(struct table *table, const char *name);

/* The same for a function, marked if it was throttled. */
struct row *table_add_function(struct table *table, const struct trace *trace, uint32_t function);

/* Where a function is: its source line, or else what tells it from others of its name. */
char *function_place(const struct trace *trace, uint32_t function);

/* Prints the table and empties it. */
void table_print(struct table *table);

/* Prints a line of small print, made safe for the terminal. */
__attribute__((format(printf, 1, 2))) void print_note(const char *format, ...);

/* Says how many rows the limit left out, if any. */
void note_limit(size_t shown, size_t all, const char *what);

/* Prints a name in `width` columns at most, or the whole of it if `width` is 0. */
void print_name(const char *name, size_t width);

/* A function's name in `width` columns, unlike that of any other that the command has printed. The
 * caller frees it. */
char *fit_function(const struct trace *trace, uint32_t function, size_t width);
void print_function(const struct trace *trace, uint32_t function, size_t width);

/* Starts a JSON object with the fields that say which function it is about. */
void json_open_function(const struct trace *trace, uint32_t function);

/* The resolution of a total and of a self time, or 0 if it is exact. `coarseness` has the
 * CALL_COARSE and CALL_COARSE_CALLEE of the calls that it is of. */
uint64_t total_resolution(const struct trace *trace, uint32_t coarseness);
uint64_t self_resolution(const struct trace *trace, uint32_t coarseness);

/* Explains how coarse times are shown. */
void note_coarse(uint64_t resolution_ns);

/* A member of a JSON object, after a comma. */
void json_print_coarse(bool is_coarse);

#define THROTTLED_MARK " !"
#define THROTTLED_NOTE \
	"! throttled by the budget: counts are partial, and callers have the rest of the time"

#endif
