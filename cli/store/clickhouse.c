#include "cli/store/clickhouse.h"

#include "common/typography.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The server's own numbers. */
enum {
	NO_SUCH_COLUMN = 16,
	UNKNOWN_IDENTIFIER = 47,
	UNKNOWN_TABLE = 60,
	SYNTAX_ERROR = 62,
	UNKNOWN_DATABASE = 81,
	READ_ONLY = 164,
	ACCESS_DENIED = 497,
	AUTHENTICATION_FAILED = 516,
};

void sql_add_text(struct buffer *sql, const char *text)
{
	buffer_print(sql, "'");
	for (; *text; text++)
		buffer_print(sql, luge_is_letter(*text) || luge_is_digit(*text) ? "%c" : "\\x%02x",
			     (unsigned char)*text);
	buffer_print(sql, "'");
}

void sql_add_numbers(struct buffer *sql, const uint64_t *numbers, size_t count)
{
	for (size_t at = 0; at < count; at++)
		buffer_print(sql, "%c%" PRIu64, at ? ',' : '(', numbers[at]);
	buffer_print(sql, ")");
}

/* Old servers answer 500 to some errors that waiting does not mend. */
static enum outcome judge(struct clickhouse *store, enum outcome outcome)
{
	const char *text = buffer_text(&store->connection.answer);
	const long code = outcome && !strncmp(text, "Code: ", 6) ? strtol(text + 6, NULL, 10) : 0;

	store->lacks_table = code == UNKNOWN_TABLE || code == UNKNOWN_DATABASE;
	if (code == NO_SUCH_COLUMN || code == UNKNOWN_IDENTIFIER || code == SYNTAX_ERROR ||
	    code == READ_ONLY || code == ACCESS_DENIED || code == AUTHENTICATION_FAILED)
		return OUTCOME_REFUSED;
	return outcome;
}

/* Takes `url` over. Without wait_end_of_query, a late error would come with the status 200. */
static enum outcome post(struct clickhouse *store, struct buffer *url, const struct buffer *body)
{
	buffer_print(url, "wait_end_of_query=1");

	const enum outcome outcome = exchange(
		&store->connection, (struct http_request){ .url = buffer_text(url),
							   .body = body->bytes,
							   .size = body->size,
							   .patience_s = store->patience_s });

	buffer_free(url);
	store->sql.size = 0;
	return judge(store, outcome);
}

static struct buffer database_url(const struct clickhouse *store)
{
	struct buffer url = { 0 };

	buffer_print(&url, "/?database=%s&", store->connection.address->name);
	return url;
}

enum outcome clickhouse_create_database(struct clickhouse *store)
{
	struct buffer url = { 0 };

	buffer_print(&url, "/?");
	sql_add(store, "CREATE DATABASE IF NOT EXISTS `%s`", store->connection.address->name);
	return post(store, &url, &store->sql);
}

enum outcome clickhouse_run(struct clickhouse *store)
{
	struct buffer url = database_url(store);

	return post(store, &url, &store->sql);
}

enum outcome clickhouse_select(struct clickhouse *store)
{
	sql_add(store, " FORMAT RowBinary");

	const enum outcome outcome = clickhouse_run(store);

	store->rows = outcome ? (struct row_reader){ 0 } : rows_in(&store->connection.answer);
	return outcome;
}

enum outcome clickhouse_insert(struct clickhouse *store, const struct buffer *rows)
{
	struct buffer url = database_url(store);

	sql_add(store, " FORMAT RowBinary");
	buffer_print(&url, "insert_distributed_sync=1&query=");
	put_url_text(&url, buffer_text(&store->sql));
	buffer_print(&url, "&");
	return post(store, &url, rows);
}

enum outcome clickhouse_check_rows(struct clickhouse *store)
{
	if (!store->rows.is_cut && !store->rows.left)
		return OUTCOME_DONE;
	return exchange_failed(
		&store->connection, OUTCOME_REFUSED,
		"gave an answer that luge cannot read; is it ClickHouse's HTTP port, "
		"and are the tables luge's?");
}

void clickhouse_free(struct clickhouse *store)
{
	buffer_free(&store->sql);
	buffer_free(&store->connection.answer);
}
