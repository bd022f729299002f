/* Asking a running process to write a trace. A snapshot needs it to have `control` on. */
#ifndef LUGE_CLI_RECORD_REMOTE_H
#define LUGE_CLI_RECORD_REMOTE_H

#include "common/options.h"

#include <sys/types.h>

/* A word that is no process id ends the program, as does any failure below. */
pid_t remote_parse_pid(const char *word);

/* Records for that long, or with 0 until interrupted, and prints the summary. */
void remote_record(pid_t pid, const struct luge_options *options, uint64_t duration_ns);

void remote_snapshot(pid_t pid, const char *output);

#endif
