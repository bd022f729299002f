#include "cli/view/server.h"

#include "cli/core/memory.h"
#include "cli/core/message.h"
#include "cli/core/terminal.h"
#include "cli/view/json.h"
#include "cli/view/page.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <signal.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FIRST_PIXELS = 2000, FORBIDDEN = 403, BAD_METHOD = 405, CONFLICT = 409 };

void server_listen(struct server *server, uint16_t port)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_port = htons(port),
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	uint8_t secret[SECRET_BYTES];

	server->http = httpd_load();
	if (getentropy(secret, sizeof secret))
		fail("cannot make a secret for the address: %s", strerror(errno));
	for (size_t at = 0; at < sizeof secret; at++)
		snprintf(server->secret + 2 * at, 3, "%02x", secret[at]);
	server->listener = socket(AF_INET, SOCK_STREAM, 0);
	if (server->listener < 0 || fcntl(server->listener, F_SETFD, FD_CLOEXEC) ||
	    setsockopt(server->listener, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) ||
	    bind(server->listener, (struct sockaddr *)&address, sizeof address) ||
	    listen(server->listener, SOMAXCONN) ||
	    getsockname(server->listener, (struct sockaddr *)&address,
			&(socklen_t){ sizeof address }))
		fail("cannot listen on 127.0.0.1:%u: %s", port, strerror(errno));
	server->address =
		format_text("http://127.0.0.1:%u/%s/", ntohs(address.sin_port), server->secret);
}

void server_prepare(struct server *server, struct subject *subject, enum weight weight)
{
	struct zoom *zoom = &server->answerer.zoom;
	struct draft page;

	server->answerer.subject = subject;
	zoom_start(zoom, subject);
	page_write(draft_open(&page), subject,
		   zoom_level(zoom, subject->timeline.extent, FIRST_PIXELS), weight);
	draft_close(&page);
	server->page = page.text;
	progress_clear();
}

/* A site whose own name has been pointed at loopback gets its name into this header. The port may
 * be any, for the sake of `ssh -L`. */
static bool is_loopback_name(const char *host)
{
	static const char *const names[] = { "127.0.0.1", "localhost", "[::1]" };

	for (size_t at = 0; host && at < sizeof names / sizeof *names; at++) {
		if (strncasecmp(host, names[at], strlen(names[at])) != 0)
			continue;

		const char *rest = host + strlen(names[at]);

		return !*rest || (*rest == ':' && !rest[1 + strspn(rest + 1, "0123456789")]);
	}
	return false;
}

/* What follows the secret in the path, or NULL. The time taken says nothing of a near miss. */
static const char *after_secret(const struct server *server, const char *path)
{
	const size_t length = strlen(server->secret);
	unsigned differences = 0;

	if (*path != '/' || strcspn(path + 1, "/") != length)
		return NULL;
	path++;
	for (size_t at = 0; at < length; at++)
		differences |= (unsigned)(path[at] ^ server->secret[at]);
	return differences ? NULL : path + length + (path[length] == '/');
}

static bool has_shrunk(const struct trace_file *file)
{
	struct stat status;

	return !fstat(file->descriptor, &status) && (uint64_t)status.st_size < file->size;
}

static unsigned refuse(FILE *body, unsigned status, const char *reason)
{
	fprintf(body, "luge: %s\n", reason);
	return status;
}

static unsigned write_body(FILE *body, struct server *server, const struct httpd_request *request,
			   const char **type)
{
	const char *name = after_secret(server, request->path);

	if (!is_loopback_name(request->host))
		return refuse(body, FORBIDDEN,
			      "this server answers only as 127.0.0.1 or localhost");
	if (!name)
		return refuse(body, FORBIDDEN, "use the whole address that luge view printed");
	if (strcmp(request->method, "GET") != 0 && strcmp(request->method, "HEAD") != 0)
		return refuse(body, BAD_METHOD, "this server takes only GET and HEAD");
	if (!*name) {
		*type = "text/html; charset=utf-8";
		fputs(server->page, body);
		return ANSWER_GIVEN;
	}
	if (has_shrunk(server->answerer.subject->trace->files))
		return refuse(body, CONFLICT, "the trace has been cut short since it was opened");

	const enum answer_status status = answer_question(body, &server->answerer, name, request);

	progress_clear();
	if (status != ANSWER_GIVEN)
		return refuse(body, status,
			      status == ANSWER_UNKNOWN ? "there is nothing here"
						       : "an argument is missing or out of range");
	*type = "application/json";
	return status;
}

static struct httpd_response answer(void *server, const struct httpd_request *request)
{
	const char *type = "text/plain; charset=utf-8";
	struct draft body;
	const unsigned status = write_body(draft_open(&body), server, request, &type);

	draft_close(&body);
	return (struct httpd_response){ status, type, body.text, body.size };
}

void server_run(struct server *server)
{
	signal(SIGPIPE, SIG_IGN);
	server->http->serve(server->listener, &(struct httpd_site){ answer, server });
	fail("the server has stopped: %s", strerror(errno));
}
