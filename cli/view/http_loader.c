#include "cli/core/locate.h"
#include "cli/core/message.h"
#include "cli/view/http.h"

#include <dlfcn.h>

const struct http_module *http_load(void)
{
	void *library = dlopen(locate_module("luge-http.so"), RTLD_NOW);
	const struct http_module *module = library ? dlsym(library, "luge_http") : NULL;

	if (!module)
		fail("--serve needs libmicrohttpd: %s", dlerror());
	return module;
}
