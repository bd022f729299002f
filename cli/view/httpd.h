/* A small HTTP server. It is a module of its own, loaded only when it is needed: its library and
 * those behind it take longer to load than the rest of the command's start. */
#ifndef LUGE_CLI_VIEW_HTTPD_H
#define LUGE_CLI_VIEW_HTTPD_H

#include <stddef.h>

struct httpd_request {
	const char *method;
	const char *path;
	const char *host; /* the header; NULL if there is none */
	/* A value of the query, or NULL. */
	const char *(*argument)(const struct httpd_request *request, const char *name);
	void *connection;
};

struct httpd_response {
	unsigned status;
	const char *type;
	char *body; /* from malloc(); the server frees it */
	size_t size;
};

struct httpd_site {
	struct httpd_response (*answer)(void *context, const struct httpd_request *request);
	void *context;
};

struct httpd_module {
	/* Answers on the listening socket, one request at a time and in the calling thread. Returns
	 * only if it fails. */
	void (*serve)(int listener, const struct httpd_site *site);
};

extern const struct httpd_module luge_httpd __attribute__((visibility("default")));

/* Ends the command with a message if there is none. */
const struct httpd_module *httpd_load(void);

#endif
