#include "cli/core/locate.h"
#include "cli/core/message.h"
#include "cli/view/httpd.h"

#include <dlfcn.h>

const struct httpd_module *httpd_load(void)
{
	void *library = dlopen(locate_module("luge-httpd.so"), RTLD_NOW);
	const struct httpd_module *module = library ? dlsym(library, "luge_httpd") : NULL;

	if (!module)
		fail("--serve needs libmicrohttpd: %s", dlerror());
	return module;
}
