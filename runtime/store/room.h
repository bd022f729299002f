/* Finds room in a flight recorder's file, and decides what gives way once it is full: first the
 * processes that ended well, the oldest first; then old switches; then the least valuable incident
 * or the oldest process that died, whichever kind has more of the file. The latest incident, the
 * worst of each trigger and the latest process that died never go, and are only trimmed. */
#ifndef LUGE_RUNTIME_STORE_ROOM_H
#define LUGE_RUNTIME_STORE_ROOM_H

#include "runtime/store/growth.h"
#include "runtime/store/segment.h"

enum luge_need {
	LUGE_NEED_TO_DESCRIBE,
	LUGE_NEED_TO_START, /* a block without which a thread cannot go on */
	LUGE_NEED_TO_GROW,  /* more of a ring */
	LUGE_NEED_TO_KEEP,  /* a copy of `filling.block`, for the incidents that want it */
};

/* Set the first three fields. */
struct luge_room_request {
	enum luge_need need;
	struct luge_segment_filling filling;
	uint32_t count; /* LUGE_MOST_AT_ONCE at most; lowered to how many there were */
	uint32_t rows[LUGE_MOST_AT_ONCE];
};

/* Takes one segment or more, and fills each alike. They are LUGE_BUSY until they are settled. */
enum luge_loss luge_room_take(struct luge_directory *directory, struct luge_room_request *request);

/* Gives a segment of this process its state, and returns its row, which may be NULL. */
struct luge_segment_row *luge_room_settle(struct luge_directory *directory, uint32_t index,
					  enum luge_state state);

/* For a process that joins: notes which have gone, and keeps their number bounded, however large
 * the file may be. */
void luge_room_trim(struct luge_directory *directory);

#endif
