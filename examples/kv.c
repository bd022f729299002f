/* A small key-value server, with nothing of luge's in it. docs/production.md finds out why one of
 * its requests is slow.
 *
 * usage: kv [PORT]. It listens on loopback, prints its port, and takes lines: "SET KEY VALUE",
 * "GET KEY" and "QUIT". Every change goes to kv.log, and that of an order is synced. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <pthread.h>
#include <search.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* A larger program's functions would be too large to inline, and in files of their own. */
#define APART __attribute__((noinline))

enum { MOST_KEYS = 100000 };

enum verb { GET, SET, QUIT };

struct request {
	enum verb verb;
	char *key;
	const char *value;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int log_file;

/* NOLINTBEGIN(misc-use-internal-linkage): see APART */
APART bool append_to_log(const struct request *request)
{
	const bool is_order = !strncmp(request->key, "order:", strlen("order:"));

	return dprintf(log_file, "%s %s\n", request->key, request->value) > 0 &&
	       (!is_order || !fdatasync(log_file));
}

APART bool store(const struct request *request)
{
	ENTRY *entry = hsearch((ENTRY){ request->key, NULL }, FIND);

	if (!entry && !(entry = hsearch((ENTRY){ strdup(request->key), NULL }, ENTER)))
		return false;
	free(entry->data);
	entry->data = strdup(request->value);
	return append_to_log(request);
}

APART void handle(const struct request *request, int client)
{
	pthread_mutex_lock(&lock);
	if (request->verb == SET) {
		dprintf(client, store(request) ? "OK\n" : "FAILED\n");
	} else {
		const ENTRY *entry = hsearch((ENTRY){ request->key, NULL }, FIND);

		dprintf(client, "%s\n", entry ? (const char *)entry->data : "");
	}
	pthread_mutex_unlock(&lock);
}
/* NOLINTEND(misc-use-internal-linkage) */

static struct request parse(char *line)
{
	char *rest;
	const char *verb = strtok_r(line, " \r\n", &rest);
	char *key = strtok_r(NULL, " \r\n", &rest);
	const char *value = strtok_r(NULL, "\r\n", &rest);

	if (verb && !strcmp(verb, "QUIT"))
		return (struct request){ .verb = QUIT };
	return (struct request){ verb && !strcmp(verb, "SET") ? SET : GET, key ? key : "",
				 value ? value : "" };
}

static void *serve(void *client)
{
	FILE *stream = fdopen((int)(intptr_t)client, "r");
	char *line = NULL;
	size_t capacity = 0;

	if (!stream)
		exit(1);
	while (getline(&line, &capacity, stream) > 0) {
		const struct request request = parse(line);

		if (request.verb == QUIT)
			exit(0);
		handle(&request, fileno(stream));
	}
	free(line);
	fclose(stream);
	return NULL;
}

int main(int argc, char **argv)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_port = htons(
					       argc > 1 ? (uint16_t)strtol(argv[1], NULL, 10) : 0),
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	socklen_t size = sizeof address;
	const int listener = socket(AF_INET, SOCK_STREAM, 0);

	log_file = open("kv.log", O_WRONLY | O_CREAT | O_APPEND, 0600);
	if (listener < 0 || log_file < 0 || !hcreate(MOST_KEYS) ||
	    bind(listener, (void *)&address, size) || listen(listener, SOMAXCONN) ||
	    getsockname(listener, (void *)&address, &size)) {
		perror("kv");
		return 1;
	}
	printf("%d\n", ntohs(address.sin_port));
	fflush(stdout);
	for (int client; (client = accept(listener, NULL, NULL)) >= 0;) {
		pthread_t thread;

		if (pthread_create(&thread, NULL, serve, (void *)(intptr_t)client))
			return 1;
		pthread_detach(thread);
	}
	return 1;
}
