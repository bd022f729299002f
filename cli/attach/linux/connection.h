/* A pair of connected sockets, one in another process and one here. For a tracer (tracer.h). */
#ifndef LUGE_CLI_ATTACH_LINUX_CONNECTION_H
#define LUGE_CLI_ATTACH_LINUX_CONNECTION_H

#include "cli/attach/linux/loan.h"

struct connection {
	int inner;
	int own;
};

/* The loan is of luge's own thread. On failure the process is left no descriptor. */
struct connection connection_make(struct loan *loan);

#endif
