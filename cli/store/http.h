/* Requests to a store, over one connection that is kept. TLS is always verified, against
 * $SSL_CERT_FILE if that is set, and no redirect is followed. */
#ifndef LUGE_CLI_STORE_HTTP_H
#define LUGE_CLI_STORE_HTTP_H

#include <stdbool.h>
#include <stddef.h>

struct http_request {
	const char *url;
	const char *user; /* NULL for none */
	const char *password;
	const char *header; /* a further one, or NULL */
	const void *body;
	size_t size;
	long patience_s; /* how long nothing may move */
	/* Keeps no connection, since libcurl repeats a request if a kept one breaks under it. */
	bool is_once_only;
	/* Is given the answer piece by piece, and returns false to give up. */
	bool (*receive)(void *context, const void *bytes, size_t size);
	void *context;
};

struct http_result {
	long status;       /* 0 unless the whole answer came */
	bool was_sent;     /* so the server may have acted on it */
	bool is_untrusted; /* its certificate could not be verified */
	char problem[256]; /* if there is no status */
};

/* Ends the program in a build without libcurl. */
void http_require(void);

/* Needs http_require(). */
struct http_result http_post(const struct http_request *request);

#endif
