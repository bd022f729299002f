/* Times on the calendar, in nanoseconds since 1970. */
#ifndef LUGE_CLI_STORE_DATES_H
#define LUGE_CLI_STORE_DATES_H

#include "reader/base/quantity.h"

#include <stdbool.h>

#define NS_PER_S UINT64_C(1000000000)

uint64_t date_now(void);

/* Takes 2027-01-04, 2027-01-04 08:30, 2027-01-04T08:30:15.5Z or +02:00, and 08:30, which are local
 * unless they name a zone; now, today, yesterday; and 2h, 2h ago or 3 days for that long ago. */
bool date_parse(const char *text, uint64_t *ns);

/* 2027-01-04 08:30:15 +0100, in the local zone. */
struct shown show_date(uint64_t ns);

#endif
