#include "cli/core/message.h"
#include "cli/view/httpd.h"

const struct httpd_module *httpd_load(void)
{
	fail("--serve needs libmicrohttpd, and this luge was built without it");
}
