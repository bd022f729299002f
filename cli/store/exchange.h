/* One request to a store, and what came of it. */
#ifndef LUGE_CLI_STORE_EXCHANGE_H
#define LUGE_CLI_STORE_EXCHANGE_H

#include "cli/core/buffer.h"
#include "cli/store/address.h"
#include "cli/store/http.h"

enum outcome {
	OUTCOME_DONE,
	OUTCOME_DOWN,    /* it may work later */
	OUTCOME_REFUSED, /* it will not until someone acts */
};

/* Starts zeroed but for the address. */
struct connection {
	const struct address *address;
	/* Of the latest request. */
	struct buffer answer;
	long status;
	bool was_sent;
	char problem[640]; /* after a failure; it names the store, and holds no password */
};

/* `request.url` is what follows the address's origin. The user and the receiver are filled in. */
enum outcome exchange(struct connection *connection, struct http_request request);

/* Sets the problem, with the store's name before it, and returns `outcome`. */
__attribute__((format(printf, 3, 4))) enum outcome
exchange_failed(struct connection *connection, enum outcome outcome, const char *format, ...);

/* Appends the text as a value in a URL's query. */
void put_url_text(struct buffer *url, const char *text);

#endif
