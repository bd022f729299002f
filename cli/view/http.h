/* A small HTTP server. It is a module of its own, loaded only when it is needed: its library and
 * those behind it take longer to load than the rest of the command's start. */
#ifndef LUGE_CLI_VIEW_HTTP_H
#define LUGE_CLI_VIEW_HTTP_H

#include <stddef.h>

struct http_request {
	const char *method;
	const char *path;
	const char *host; /* the header; NULL if there is none */
	/* A value of the query, or NULL. */
	const char *(*argument)(const struct http_request *request, const char *name);
	void *connection;
};

struct http_response {
	unsigned status;
	const char *type;
	char *body; /* from malloc(); the server frees it */
	size_t size;
};

struct http_site {
	struct http_response (*answer)(void *context, const struct http_request *request);
	void *context;
};

struct http_module {
	/* Answers on the listening socket, one request at a time and in the calling thread. Returns
	 * only if it fails. */
	void (*serve)(int listener, const struct http_site *site);
};

extern const struct http_module luge_http __attribute__((visibility("default")));

/* Ends the command with a message if there is none. */
const struct http_module *http_load(void);

#endif
