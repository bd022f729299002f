#include "cli/store/exchange.h"

#include "cli/core/memory.h"
#include "common/typography.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_ANSWER = 1 << 30, LONGEST_QUOTE = 400 };
enum { UNAUTHORIZED = 401, FORBIDDEN = 403, TIMEOUT = 408, TOO_MANY = 429, SERVER_ERROR = 500 };

static bool receive(void *context, const void *bytes, size_t size)
{
	struct buffer *answer = context;

	buffer_append(answer, bytes, size);
	return answer->size <= LONGEST_ANSWER;
}

enum outcome exchange_failed(struct connection *connection, enum outcome outcome,
			     const char *format, ...)
{
	char *problem = connection->problem;
	const size_t used = (size_t)snprintf(problem, sizeof connection->problem, "%.160s ",
					     connection->address->shown);
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(problem + used, sizeof connection->problem - used, format, arguments);
	va_end(arguments);
	return outcome;
}

/* The first line of the answer, unless a server or a proxy has put the password in it. */
static char *quote_answer(struct connection *connection)
{
	const char *password = connection->address->password;
	const char *text = luge_skip_spaces(buffer_text(&connection->answer));
	const size_t size = strcspn(text, "\r\n");

	if (password && *password && strstr(text, password))
		return format_text("(its answer is not shown, since that holds the password)");
	return format_text("%.*s", size < LONGEST_QUOTE ? (int)size : LONGEST_QUOTE, text);
}

static enum outcome judge_status(struct connection *connection)
{
	const long status = connection->status;

	if (status / 100 == 2)
		return OUTCOME_DONE;

	const bool may_pass = status >= SERVER_ERROR || status == TIMEOUT || status == TOO_MANY;
	char *quote = quote_answer(connection);
	const enum outcome outcome = exchange_failed(
		connection, may_pass ? OUTCOME_DOWN : OUTCOME_REFUSED, "answered %ld%s: %s", status,
		status == UNAUTHORIZED || status == FORBIDDEN
			? " (the user goes in the URL, and the password in LUGE_STORE_PASSWORD)"
			: "",
		quote);

	free(quote);
	return outcome;
}

enum outcome exchange(struct connection *connection, struct http_request request)
{
	char *url = format_text("%s%s", connection->address->origin, request.url);

	request.url = url;
	request.user = connection->address->user;
	request.password = connection->address->password;
	request.receive = receive;
	request.context = &connection->answer;
	connection->answer.size = 0;
	http_require();

	const struct http_result result = http_post(&request);

	free(url);
	connection->status = result.status;
	connection->was_sent = result.was_sent;
	if (connection->answer.size > LONGEST_ANSWER)
		return exchange_failed(connection, OUTCOME_REFUSED, "answered with over 1 GiB");
	if (result.is_untrusted)
		return exchange_failed(connection, OUTCOME_REFUSED,
				       "is not trusted: %s. SSL_CERT_FILE can name its authority",
				       result.problem);
	if (!result.status)
		return exchange_failed(connection, OUTCOME_DOWN, "does not answer: %s",
				       result.problem);
	return judge_status(connection);
}

void put_url_text(struct buffer *url, const char *text)
{
	for (; *text; text++) {
		if (luge_is_letter(*text) || luge_is_digit(*text) || strchr("-._", *text))
			buffer_append(url, text, 1);
		else
			buffer_print(url, "%%%02X", (unsigned char)*text);
	}
}
