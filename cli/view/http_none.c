#include "cli/core/message.h"
#include "cli/view/http.h"

const struct http_module *http_load(void)
{
	fail("--serve needs libmicrohttpd, and this luge was built without it");
}
