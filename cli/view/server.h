/* `luge view --serve`: the page and its answers on loopback, for whoever knows a secret. */
#ifndef LUGE_CLI_VIEW_SERVER_H
#define LUGE_CLI_VIEW_SERVER_H

#include "cli/export/paths.h"
#include "cli/view/answers.h"

enum { SECRET_BYTES = 16 };

struct server {
	const struct httpd_module *http;
	int listener;
	char secret[2 * SECRET_BYTES + 1];
	char *address; /* with the secret */
	struct answerer answerer;
	char *page;
};

/* Takes the port, or any if that is 0. It comes before the reading, so that a refusal is quick. */
void server_listen(struct server *server, uint16_t port);

void server_prepare(struct server *server, struct subject *subject, enum weight weight);

/* Until a signal ends the command. */
_Noreturn void server_run(struct server *server);

#endif
