/* How tables and JSON show the split of self time into running, blocked and preempted. */
#ifndef LUGE_CLI_REPORT_WAITING_H
#define LUGE_CLI_REPORT_WAITING_H

#include "cli/report/table.h"

/* The last two columns of a table. They are left out if no row fills them in. */
#define WAIT_COLUMNS { "Blocked", 1 }, { "Preempted", 1 }

/* Whether there is enough waiting in that time to be worth the columns. */
bool waits_matter(struct waits waits, uint64_t whole_ns);

/* Fills in the two cells at `cells`. */
void fill_waits(struct shown *cells, struct waits waits, uint64_t resolution);

/* Such as "12.0 ms blocked, 3.10 ms preempted". */
void print_waits(struct waits waits);

/* Says how much of `whole_ns` is less than sure, where that is much. */
void note_unsure_waits(uint64_t unplaced_ns, uint64_t estimated_ns, uint64_t whole_ns);

/* Three members of a JSON object, each after a comma. */
void json_print_waits(uint64_t self_ns, struct waits waits);

#endif
