#include "cli/core/message.h"
#include "cli/store/http.h"

void http_require(void)
{
	fail("reaching a store needs libcurl, and this luge was built without it");
}

struct http_result http_post(const struct http_request *request)
{
	(void)request;
	return (struct http_result){ .problem = "no libcurl" };
}
