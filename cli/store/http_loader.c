#include "cli/core/locate.h"
#include "cli/core/message.h"
#include "cli/store/http_module.h"

#include <dlfcn.h>

static const struct http_module *module;

void http_require(void)
{
	if (module)
		return;

	module = load_module("luge-http.so", "luge_http");
	if (!module)
		fail("reaching a store needs libcurl: %s", dlerror());
	if (!module->start())
		fail("libcurl could not start");
}

struct http_result http_post(const struct http_request *request)
{
	return module->post(request);
}
