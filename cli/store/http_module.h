/* libcurl is in a module of its own, loaded only when it is needed: it brings some thirty
 * libraries, which take several times as long to load as the rest of the command. */
#ifndef LUGE_CLI_STORE_HTTP_MODULE_H
#define LUGE_CLI_STORE_HTTP_MODULE_H

#include "cli/store/http.h"

struct http_module {
	bool (*start)(void);
	struct http_result (*post)(const struct http_request *request);
};

extern const struct http_module luge_http __attribute__((visibility("default")));

#endif
