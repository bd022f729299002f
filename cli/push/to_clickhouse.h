/* Pushing to ClickHouse, which itself remembers what it has been sent. */
#ifndef LUGE_CLI_PUSH_TO_CLICKHOUSE_H
#define LUGE_CLI_PUSH_TO_CLICKHOUSE_H

#include "cli/push/target.h"

struct target *clickhouse_target(const struct address *address);

#endif
