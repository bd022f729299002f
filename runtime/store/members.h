/* The processes of a flight recorder: which of them still run, and how the others ended. */
#ifndef LUGE_RUNTIME_STORE_MEMBERS_H
#define LUGE_RUNTIME_STORE_MEMBERS_H

#include "runtime/store/segment.h"

/* Makes a segment that was taken and filled the first of this process. */
void luge_member_join(struct luge_directory *directory, uint32_t index, uint32_t pid,
		      struct luge_owner names);

/* Ends any other process that has this one's pid: this one has replaced it by exec. */
void luge_member_succeed(struct luge_directory *directory);

/* To LUGE_LEAVING, or back to LUGE_RUNNING after an exec has failed. */
void luge_member_set_state(struct luge_directory *directory, enum luge_state state);

/* Keeps this process's names for a child that has yet to join. */
void luge_member_expect_child(struct luge_directory *directory);

/* Has the process and its ancestors count as needed until `ticks`. */
void luge_members_need(struct luge_directory *directory, struct luge_owner owner, uint64_t ticks);

bool luge_pid_has_gone(uint32_t pid);

/* Finds the processes that have gone. Those that have not said so are only asked about when a
 * survey is due, which keeps surveys to a small part of the time. */
void luge_members_survey(struct luge_directory *directory);
bool luge_members_survey_is_due(const struct luge_directory *directory);
void luge_members_make_survey_due(struct luge_directory *directory);

/* Releases up to `count` of those in that state, LUGE_ENDED or LUGE_DIED, the oldest first. The
 * latest that died stays, even if others have been released since the caller counted them. */
enum { LUGE_MOST_RELEASED = 128 };
void luge_members_release(struct luge_directory *directory, enum luge_state state, uint32_t count);

#endif
