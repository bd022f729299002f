#include "cli/report/table.h"

#include "cli/core/memory.h"
#include "cli/core/output.h"
#include "cli/core/text.h"
#include "cli/input/distinct.h"
#include "common/clones.h"
#include "common/path.h"
#include "reader/base/order.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { GAP = 2, LEAST_NAME = 16, GOOD_NAME = 32, WIDTH_OFF_TERMINAL = 200 };

/* What the command has called functions so far, in any table or line. */
static struct distinct_names printed;

struct layout {
	size_t cells[MOST_COLUMNS]; /* 0 for a column that is left out */
	size_t name;
	size_t room; /* for a name, which a tag can make wider than the widest */
	size_t place;
};

struct row *table_add(struct table *table, const char *name)
{
	table->rows = reserve(table->rows, &table->capacity, table->count + 1, sizeof *table->rows);
	table->rows[table->count] = (struct row){ .name = name };
	return &table->rows[table->count++];
}

struct row *table_add_function(struct table *table, const struct trace *trace, uint32_t function)
{
	struct row *row = table_add(table, function_name(trace, function));

	row->is_function = true;
	row->trace = trace;
	row->function = function;
	row->mark = trace->functions[function].throttled ? THROTTLED_MARK : NULL;
	return row;
}

char *function_place(const struct trace *trace, uint32_t function)
{
	const char *module = trace_module_name(trace, function);
	const struct source_line source = function_source(trace, function);

	if (source.file)
		return format_text("%s:%u", base_name(source.file), source.line);
	if (trace->functions[function].duplicates)
		return format_text("%s+0x%" PRIx64, module, trace->functions[function].address);
	return trace->module_count > 2 ? format_text("%s", module) : NULL;
}

static size_t visible_width(const char *text)
{
	char *visible = text_visible(text ? text : "", text ? strlen(text) : 0);
	const size_t width = text_width(visible);

	free(visible);
	return width;
}

static struct layout measure(const struct table *table)
{
	struct layout layout = { .name = strlen(table->name_title) };

	for (const struct row *row = table->rows; row < table->rows + table->count; row++) {
		for (size_t column = 0; table->columns[column].title; column++)
			layout.cells[column] =
				greatest(layout.cells[column], strlen(row->cells[column].text));
		layout.name = greatest(layout.name, visible_width(row->prefix) +
							    visible_width(row->name) +
							    visible_width(row->mark));
		layout.place = greatest(layout.place, visible_width(row->place));
	}
	for (size_t column = 0; table->columns[column].title; column++)
		if (layout.cells[column] || !table->count)
			layout.cells[column] = greatest(layout.cells[column],
							strlen(table->columns[column].title));
	return layout;
}

static struct layout fit(const struct table *table)
{
	struct layout layout = measure(table);
	const size_t width = terminal_width() ? terminal_width() : WIDTH_OFF_TERMINAL;
	size_t used = 0;

	for (size_t column = 0; table->columns[column].title; column++)
		used += layout.cells[column] ? layout.cells[column] + GAP : 0;
	if (used + least(layout.name, GOOD_NAME + 8) + GAP + layout.place > width)
		layout.place = 0;
	used += layout.place ? layout.place + GAP : 0;
	for (int drop_rank = MOST_COLUMNS; drop_rank; drop_rank--) {
		for (size_t column = 0; table->columns[column].title; column++) {
			if (table->columns[column].drop_rank == drop_rank && layout.cells[column] &&
			    used + least(layout.name, GOOD_NAME - 8) > width) {
				used -= layout.cells[column] + GAP;
				layout.cells[column] = 0;
			}
		}
	}
	layout.room = greatest(width - least(used, width), LEAST_NAME);
	layout.name = least(layout.name, layout.room);
	return layout;
}

static size_t width_around(const struct row *row)
{
	return visible_width(row->prefix) + visible_width(row->mark);
}

static char *fit_name(const struct row *row, const struct layout *layout)
{
	const size_t width =
		greatest(layout->room - least(width_around(row), layout->room), LEAST_NAME - 4);

	if (!row->is_function)
		return text_fit(row->name, width);
	return distinct_name(&printed,
			     (struct name_request){ row->name, row->trace, row->function, width,
						    layout->place ? row->place : NULL });
}

/* Gives a tag to every row that needs one, not only to the later ones, and makes room for it. */
static void settle_names(const struct table *table, struct layout *layout)
{
	size_t clashes;

	do {
		clashes = printed.clashes;
		for (const struct row *row = table->rows; row < table->rows + table->count; row++) {
			char *name = fit_name(row, layout);

			layout->name =
				greatest(layout->name,
					 least(width_around(row) + text_width(name), layout->room));
			free(name);
		}
	} while (clashes != printed.clashes);
}

static void print_row(const struct row *row, const struct layout *layout)
{
	const char *plain = terminal_style(STYLE_PLAIN);
	const char *dim = terminal_style(STYLE_DIM);
	const size_t around = width_around(row);
	char *name = fit_name(row, layout);

	printf("%s%*s%s%*s", terminal_style(row->style), (int)layout->cells[0], row->cells[0].text,
	       plain, GAP, "");
	for (size_t column = 1; column < MOST_COLUMNS; column++)
		if (layout->cells[column])
			printf("%*s%*s", (int)layout->cells[column], row->cells[column].text, GAP,
			       "");
	printf("%s%s%s%s", dim, row->prefix ? row->prefix : "", plain, name);
	if (row->mark)
		printf("%s%s%s", terminal_style(STYLE_YELLOW), row->mark, plain);
	if (row->place && layout->place) {
		printf("%*s%s",
		       (int)(layout->name - least(around + text_width(name), layout->name) + GAP),
		       "", dim);
		text_print(stdout, row->place);
		fputs(plain, stdout);
	}
	putchar('\n');
	free(name);
}

void table_print(struct table *table)
{
	struct layout layout = fit(table);

	settle_names(table, &layout);
	progress_clear();
	fputs(terminal_style(STYLE_BOLD), stdout);
	for (size_t column = 0; table->columns[column].title; column++)
		if (layout.cells[column])
			printf("%*s%*s", (int)layout.cells[column], table->columns[column].title,
			       GAP, "");
	printf("%s%s\n", table->name_title, terminal_style(STYLE_PLAIN));
	for (size_t at = 0; at < table->count; at++) {
		print_row(&table->rows[at], &layout);
		output_check(stdout);
		free(table->rows[at].prefix);
		free(table->rows[at].place);
	}
	free(table->rows);
	*table = (struct table){ .columns = table->columns, .name_title = table->name_title };
}

void print_note(const char *format, ...)
{
	char text[1024];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof text, format, arguments);
	va_end(arguments);
	fputs(terminal_style(STYLE_DIM), stdout);
	text_print(stdout, text);
	printf("%s\n", terminal_style(STYLE_PLAIN));
}

void note_limit(size_t shown, size_t all, const char *what)
{
	if (shown < all)
		print_note("%s more %s%s; -n 0 shows all", show_count(all - shown).text, what,
			   plural(all - shown));
}

uint64_t total_resolution(const struct trace *trace, uint32_t coarseness)
{
	return coarseness & CALL_COARSE ? trace->resolution_ns : 0;
}

uint64_t self_resolution(const struct trace *trace, uint32_t coarseness)
{
	return coarseness & (CALL_COARSE | CALL_COARSE_CALLEE) ? trace->resolution_ns : 0;
}

void note_coarse(uint64_t resolution_ns)
{
	print_note("times with ~ or < are coarse: sampled about every %s, while counts are exact",
		   show_duration(resolution_ns).text);
}

void json_print_coarse(bool is_coarse)
{
	printf(", \"coarse\": %s", is_coarse ? "true" : "false");
}

void print_name(const char *name, size_t width)
{
	char *fitted = text_fit_name(name, width ? width : SIZE_MAX);

	fputs(fitted, stdout);
	free(fitted);
}

char *fit_function(const struct trace *trace, uint32_t function, size_t width)
{
	return distinct_name(&printed, (struct name_request){ function_name(trace, function), trace,
							      function, width, NULL });
}

void print_function(const struct trace *trace, uint32_t function, size_t width)
{
	char *fitted = fit_function(trace, function, width);

	fputs(fitted, stdout);
	free(fitted);
}

void json_open_function(const struct trace *trace, uint32_t function)
{
	const char *suffix = luge_clone_of(trace->functions[function].symbol).suffix;

	fputs("{\"name\": ", stdout);
	json_print_text(stdout, function_name(trace, function));
	if (*suffix)
		printf(", \"clone\": \"%s\"", suffix + 1);
	fputs(", \"module\": ", stdout);
	json_print_text(stdout, trace_module_name(trace, function));
	printf(", \"throttled\": %s", trace->functions[function].throttled ? "true" : "false");
}
