/* A table in the trace file, which the processes of a run share. It grows in parts that double, and
 * each process maps those as it comes to them. Rows start out zero, and are never taken away. All
 * must be guarded. */
#ifndef LUGE_RUNTIME_STORE_TABLE_H
#define LUGE_RUNTIME_STORE_TABLE_H

#include "common/segments.h"
#include "runtime/store/file.h"

enum { LUGE_TABLE_PARTS = 16 };

/* Itself in the file. */
struct luge_table_place {
	_Atomic uint32_t rows;
	uint64_t parts[LUGE_TABLE_PARTS]; /* their offsets */
};

/* One process's view. */
struct luge_table {
	struct luge_file *file;
	struct luge_table_place *place;
	enum luge_table_kind kind;
	uint32_t row_size;
	uint32_t most_rows;
	uint32_t ends[LUGE_TABLE_PARTS]; /* the row after each part's last */
	uint8_t *_Atomic parts[LUGE_TABLE_PARTS];
	_Atomic uint64_t next_try_ns; /* at mapping a part for luge_table_row(), after a failure */
};

/* Takes the first five fields, and sets the rest. */
void luge_table_open(struct luge_table *table);

/* No other thread may be using it. */
void luge_table_close(struct luge_table *table);

uint32_t luge_table_count(const struct luge_table *table);

/* NULL if there is no such row, or if this process cannot map it. */
void *luge_table_row(struct luge_table *table, uint32_t index);

/* Whether this process can see every row. */
bool luge_table_is_mapped(struct luge_table *table);

/* Has the file hold `count` rows from `first` on, without adding them. */
enum luge_loss luge_table_prepare(struct luge_table *table, uint32_t first, uint32_t count);

/* Adds rows until there is one with that index. */
enum luge_loss luge_table_reach(struct luge_table *table, uint32_t index);

#endif
