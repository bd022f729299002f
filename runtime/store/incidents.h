/* Slow calls. Each is listed for a while. An incident is one whose history is kept as well: it
 * holds no segment itself, but a block stays for as long as some incident wants it. */
#ifndef LUGE_RUNTIME_STORE_INCIDENTS_H
#define LUGE_RUNTIME_STORE_INCIDENTS_H

#include "common/options.h"
#include "runtime/store/directory.h"

/* Lists the call, and makes it an incident. Past the rate limit it takes the place of the mildest
 * recent one, so those are always the latest and the worst. A call whose `number` is 0 is new, and
 * gets one; any other is brought up to date. Returns whether a sweep may now free something. */
bool luge_incidents_add(struct luge_directory *directory, struct luge_slow_call *call,
			uint64_t threshold_ticks);

/* Only brings its end and flags up to date, wherever it still stands. */
void luge_incidents_update(struct luge_directory *directory, const struct luge_slow_call *call);

/* Takes back a call that has turned out not to have been slow. */
void luge_incidents_retract(struct luge_directory *directory, uint64_t number);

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

/* Lets one go to make room. */
void luge_incident_evict(struct luge_directory *directory, struct luge_holder holder);

/* Lets go of those that ended in this block of this process, which could not be kept. */
void luge_incidents_lose(struct luge_directory *directory, struct luge_span_of_stream block,
			 enum luge_loss loss);

#endif
