/* When files are read and the store is tried: once, or until a signal ends it. */
#ifndef LUGE_CLI_PUSH_FOLLOW_H
#define LUGE_CLI_PUSH_FOLLOW_H

#include "cli/core/words.h"
#include "cli/push/pusher.h"

/* Each returns whether every file could be read. What became of the store, the pusher knows. */

/* Gives up on a store that is down for some seconds. With no files, it only prepares the store. */
bool push_once(struct pusher *pusher, const struct words *paths);

/* Goes on until SIGINT, SIGTERM or SIGHUP, and then pushes a last time. */
bool push_every(struct pusher *pusher, const struct words *paths, uint64_t period_ns);

#endif
