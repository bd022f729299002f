/* An incident is a slow call whose history is kept. It holds no segment itself, but a block stays
 * for as long as some incident wants it. */
#ifndef LUGE_RUNTIME_STORE_INCIDENTS_H
#define LUGE_RUNTIME_STORE_INCIDENTS_H

#include "common/options.h"
#include "runtime/store/directory.h"

static inline struct luge_table *luge_incident_table(struct luge_directory *directory)
{
	return &directory->tables[LUGE_TABLE_INCIDENTS];
}

/* A row's number is its claim: whoever exchanges it for LUGE_SLOW_BUSY may write the rest. The row
 * to renumber may be NULL. */
uint64_t luge_slow_number(const struct luge_slow_call *row);
bool luge_slow_renumber(struct luge_slow_call *row, uint64_t from, uint64_t to);

/* Returns false if that row holds none. */
bool luge_incident_read(struct luge_directory *directory, uint32_t index,
			struct luge_incident *copy);

/* How many times its threshold it took, so that triggers of any scale compare. */
double luge_incident_severity(const struct luge_incident *incident);

/* Renumbers it to 0 or LUGE_SLOW_BUSY, and counts that, also in `cause` unless it is NULL. Returns
 * false if it had gone. */
bool luge_incident_let_go(struct luge_directory *directory, struct luge_holder holder, uint64_t to,
			  uint64_t *cause);

/* Goes through the incidents, copying each. Start with all zero. */
struct luge_incident_search {
	uint32_t next;
	struct luge_holder holder;
	struct luge_incident incident;
};

bool luge_incident_next(struct luge_directory *directory, struct luge_incident_search *search);

/* What incidents are measured against. */
struct luge_standing {
	uint64_t last_number;
	struct luge_holder latest;
	struct luge_holder worst[LUGE_MAX_TRIGGERS + 1];
};

struct luge_standing luge_incidents_standing(struct luge_directory *directory);

/* Above 0, or 0 if it has gone. The latest and each trigger's worst have LUGE_PRICELESS. */
#define LUGE_PRICELESS 1e300
double luge_incident_value(struct luge_directory *directory, const struct luge_standing *standing,
			   struct luge_holder holder);

bool luge_incident_exists(struct luge_directory *directory, struct luge_holder holder);

/* The most valuable incident that wants this block of that process, or none. `is_core` says whether
 * the block is at the core of any. */
struct luge_holder luge_incidents_wanting(struct luge_directory *directory,
					  const struct luge_standing *standing, uint32_t process,
					  struct luge_span_of_stream block);

/* Makes it the segment's holder. */
void luge_incident_hold(struct luge_directory *directory, struct luge_holder holder,
			struct luge_segment_row *segment);

/* Lets one go to make room, renumbered to `to`. It refuses one that is priceless by now, as one may
 * be that came after the caller took its standing. */
bool luge_incident_evict(struct luge_directory *directory, struct luge_holder holder, uint64_t to);

/* Lets go of those that ended in this block of this process, which could not be kept. */
void luge_incidents_lose(struct luge_directory *directory, struct luge_span_of_stream block,
			 enum luge_loss loss);

#endif
