/* SQL over ClickHouse's HTTP interface, in the address's database. */
#ifndef LUGE_CLI_STORE_CLICKHOUSE_H
#define LUGE_CLI_STORE_CLICKHOUSE_H

#include "cli/store/exchange.h"
#include "cli/store/rows.h"

/* So many numbers fit in one query, under the server's default limits. */
enum { NUMBERS_IN_QUERY = 8000 };

/* Starts zeroed but for the connection's address. */
struct clickhouse {
	struct connection connection;
	long patience_s;
	struct buffer sql;      /* the next statement, which running it empties */
	struct row_reader rows; /* the answer to the latest SELECT */
	bool lacks_table; /* the latest statement failed for want of one, or of the database */
};

#define sql_add(store, ...) buffer_print(&(store)->sql, __VA_ARGS__)

/* Appends a string literal in which only letters and digits stand for themselves. */
void sql_add_text(struct buffer *sql, const char *text);

/* Appends "(1, 2, 3)". `count` is above 0. */
void sql_add_numbers(struct buffer *sql, const uint64_t *numbers, size_t count);

/* Runs the statement in `sql`. The first needs no database. */
enum outcome clickhouse_create_database(struct clickhouse *store);
enum outcome clickhouse_run(struct clickhouse *store);
enum outcome clickhouse_select(struct clickhouse *store);

/* `sql` is "INSERT INTO table (columns)". It is done once every shard has its rows. */
enum outcome clickhouse_insert(struct clickhouse *store, const struct buffer *rows);

/* To be called once the rows have been read: fails if they were not what was asked for. */
enum outcome clickhouse_check_rows(struct clickhouse *store);

void clickhouse_free(struct clickhouse *store);

#endif
