#include "cli/core/locate.h"
#include "cli/core/message.h"
#include "cli/view/httpd.h"

#include <dlfcn.h>

const struct httpd_module *httpd_load(void)
{
	const struct httpd_module *module = load_module("luge-httpd.so", "luge_httpd");

	if (!module)
		fail("--serve needs libmicrohttpd: %s", dlerror());
	return module;
}
