#include "cli/commands/commands.h"
#include "cli/core/message.h"
#include "cli/core/output.h"
#include "cli/export/destination.h"
#include "cli/input/flags.h"
#include "cli/view/browser.h"
#include "cli/view/page.h"
#include "cli/view/server.h"

#include <stdlib.h>
#include <unistd.h>

enum { FLAG_OUTPUT = 1, FLAG_SERVE, FLAG_PORT, FLAG_ALLOC, FLAG_NO_OPEN };

static const struct flag flags[] = {
	{ FLAG_OUTPUT, "output", 'o', "PAGE", "the file to write; default: luge.html", false },
	{ FLAG_SERVE, "serve", 0, NULL, "serve the page on loopback, with every single call",
	  false },
	{ FLAG_PORT, "port", 0, "N", "the port to serve on; default: any free one", false },
	{ FLAG_ALLOC, "alloc", 0, NULL, "start with the flame graph of bytes allocated", false },
	{ FLAG_NO_OPEN, "no-open", 0, NULL, "do not open the page in a browser", false },
	{ 0 },
};

struct request {
	struct input input;
	const char *path; /* NULL unless it was given, as is `port` */
	const char *port;
	enum weight weight;
	bool serves;
	bool opens;
};

static uint16_t read_port(const char *text)
{
	char *end;
	const unsigned long port = strtoul(text, &end, 10);

	if (end == text || *end || port > UINT16_MAX)
		fail_usage("--port needs a number up to 65535, not '%s'", text);
	return (uint16_t)port;
}

static void open_input(struct request *request)
{
	const struct trace *trace = input_open(&request->input);

	if (request->weight != WEIGHT_TIME)
		require_allocations(trace);
}

static struct subject *read_subject(struct request *request)
{
	struct subject *subject = subject_read(&request->input, request->serves);

	if (!subject)
		fail_empty(&request->input);
	return subject;
}

static _Noreturn void serve(struct request *request)
{
	static struct server server;

	if (request->path)
		fail_usage("--serve writes no file, so it takes no -o");
	server_listen(&server, request->port ? read_port(request->port) : 0);
	open_input(request);
	server_prepare(&server, read_subject(request), request->weight);
	puts(server.address);
	fflush(stdout);
	output_check(stdout);
	remark("serving until Ctrl-C%s",
	       request->opens && browser_open_address(server.address) ? "; opening the page" : "");
	server_run(&server);
}

static void write_file(struct request *request)
{
	const char *path = request->path ? request->path : "luge.html";

	if (request->port)
		fail_usage("--port is for --serve");
	open_input(request);

	FILE *out = destination_open(request->input.trace, path);
	const bool is_file = out != stdout;
	struct subject *subject = read_subject(request);

	page_write(out, subject, &subject->timeline, request->weight);
	subject_free(subject);
	output_finish(out);
	input_close(&request->input);
	if (is_file)
		remark("wrote %s%s", path,
		       request->opens && browser_open_file(path) ? "; opening it" : "");
}

static int run(struct args *args)
{
	struct request request = { .opens = isatty(STDOUT_FILENO) };
	const char *value;

	for (int id; (id = args_next(args, &value));) {
		if (id == FLAG_OUTPUT)
			request.path = value;
		else if (id == FLAG_SERVE)
			request.serves = true;
		else if (id == FLAG_PORT)
			request.port = value;
		else if (id == FLAG_ALLOC)
			request.weight = WEIGHT_ALLOCATED_BYTES;
		else if (id == FLAG_NO_OPEN)
			request.opens = false;
		else
			input_take_flag(&request.input, id, value);
	}
	if (request.serves)
		serve(&request);
	write_file(&request);
	return EXIT_DONE;
}

const struct command view_command = {
	.name = "view",
	.usage = "[-o PAGE] [OPTIONS] [FILE...]\n--serve [--port N] [OPTIONS] [FILE...]",
	.summary = "Make a web page of a trace: timeline, flame graph and table",
	.details =
		"The page is one file of under 20 MB that needs no network, and merges the short\n"
		"calls of a large trace. With --serve it zooms to any call, at an address that is\n"
		"printed and holds a secret. It is opened in $BROWSER or the desktop's browser if\n"
		"there is one and the output is a terminal.",
	.flags = { flags, input_flags },
	.run = run,
};
