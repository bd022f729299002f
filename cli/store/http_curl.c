#include "cli/store/http_module.h"

#include <curl/curl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CONNECT_PATIENCE_S = 10 };

static CURL *handle;

static bool start(void)
{
	handle = curl_global_init(CURL_GLOBAL_DEFAULT) ? NULL : curl_easy_init();
	return handle;
}

static size_t receive(char *bytes, size_t size, size_t count, void *context)
{
	const struct http_request *request = context;

	return request->receive(request->context, bytes, size * count) ? size * count : 0;
}

static void set_up(const struct http_request *request)
{
	const char *certificates = getenv("SSL_CERT_FILE");

	curl_easy_setopt(handle, CURLOPT_URL, request->url);
	curl_easy_setopt(handle, CURLOPT_USERAGENT, "luge/" LUGE_VERSION);
	curl_easy_setopt(handle, CURLOPT_USERNAME, request->user);
	curl_easy_setopt(handle, CURLOPT_PASSWORD, request->password);
	curl_easy_setopt(handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->size);
	curl_easy_setopt(handle, CURLOPT_POSTFIELDS, request->size ? request->body : "");
	curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, receive);
	curl_easy_setopt(handle, CURLOPT_WRITEDATA, request);
	curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_PATIENCE_S);
	curl_easy_setopt(handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
	curl_easy_setopt(handle, CURLOPT_LOW_SPEED_TIME, request->patience_s);
	curl_easy_setopt(handle, CURLOPT_FORBID_REUSE, (long)request->is_once_only);
	if (certificates && *certificates)
		curl_easy_setopt(handle, CURLOPT_CAINFO, certificates);
}

static struct http_result post(const struct http_request *request)
{
	/* ClickHouse would take the default type for a form, and an Expect costs a round trip. */
	struct curl_slist type = { "Content-Type: application/octet-stream", NULL };
	struct curl_slist expect = { "Expect:", &type };
	struct curl_slist further = { (char *)request->header, &expect };
	char problem[CURL_ERROR_SIZE] = "";
	struct http_result result = { 0 };
	long sent = 0;

	set_up(request);
	curl_easy_setopt(handle, CURLOPT_HTTPHEADER, request->header ? &further : &expect);
	curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, problem);

	const CURLcode code = curl_easy_perform(handle);

	curl_easy_getinfo(handle, CURLINFO_REQUEST_SIZE, &sent);
	result.was_sent = sent;
	result.is_untrusted =
		code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE;
	/* libcurl quotes the URL of a proxy that it cannot use, password and all. */
	if (strstr(problem, "Unsupported proxy"))
		snprintf(problem, sizeof problem, "the URL of its proxy is not valid");
	if (code)
		snprintf(result.problem, sizeof result.problem, "%s",
			 *problem ? problem : curl_easy_strerror(code));
	else
		curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &result.status);
	curl_easy_reset(handle);
	return result;
}

const struct http_module luge_http = { start, post };
