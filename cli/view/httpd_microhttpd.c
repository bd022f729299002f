#include "cli/view/httpd.h"

#include <microhttpd.h>
#include <stdlib.h>

enum { IDLE_SECONDS = 60, MOST_CONNECTIONS = 200 };

static const char *find_argument(const struct httpd_request *request, const char *name)
{
	return MHD_lookup_connection_value(request->connection, MHD_GET_ARGUMENT_KIND, name);
}

static enum MHD_Result respond(struct MHD_Connection *connection, struct httpd_response answer)
{
	const char *const headers[][2] = {
		{ "Content-Type", answer.type },
		{ "Cache-Control", "no-store" },
		{ "Referrer-Policy", "no-referrer" },
		{ "X-Content-Type-Options", "nosniff" },
		{ "Cross-Origin-Resource-Policy", "same-origin" },
		{ "Content-Security-Policy", "frame-ancestors 'none'" },
	};
	struct MHD_Response *response =
		MHD_create_response_from_buffer(answer.size, answer.body, MHD_RESPMEM_MUST_FREE);

	if (!response) {
		free(answer.body);
		return MHD_NO;
	}
	for (size_t at = 0; at < sizeof headers / sizeof *headers; at++)
		MHD_add_response_header(response, headers[at][0], headers[at][1]);

	const enum MHD_Result result = MHD_queue_response(connection, answer.status, response);

	MHD_destroy_response(response);
	return result;
}

static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
				  const char *path, const char *method, const char *version,
				  const char *upload, size_t *upload_size, void **state)
{
	const struct httpd_site *site = context;
	const struct httpd_request request = {
		method, path, MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Host"),
		find_argument, connection
	};

	(void)version;
	(void)upload;
	/* The library closes a connection whose request is answered before it has all come. */
	if (!*state || *upload_size) {
		*state = connection;
		*upload_size = 0;
		return MHD_YES;
	}
	return respond(connection, site->answer(site->context, &request));
}

static void serve(int listener, const struct httpd_site *site)
{
	struct MHD_Daemon *daemon = MHD_start_daemon(
		MHD_USE_AUTO, 0, NULL, NULL, on_request, (void *)site, MHD_OPTION_LISTEN_SOCKET,
		listener, MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS,
		MHD_OPTION_CONNECTION_LIMIT, (unsigned)MOST_CONNECTIONS, MHD_OPTION_END);

	while (daemon && MHD_run_wait(daemon, -1) == MHD_YES)
		continue;
}

const struct httpd_module luge_httpd = { serve };
