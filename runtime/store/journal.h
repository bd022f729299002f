/* Where a process of a flight recorder puts its chunks other than events, so that they can go when
 * it does. One thread at a time. */
#ifndef LUGE_RUNTIME_STORE_JOURNAL_H
#define LUGE_RUNTIME_STORE_JOURNAL_H

#include "runtime/store/directory.h"

/* Where the next chunk would go. */
struct luge_journal_end {
	struct luge_segment_row *row;
	uint32_t used;
};

/* All zero but for `directory`, which is open, is a journal that has yet to begin. */
struct luge_journal {
	struct luge_directory *directory;
	struct luge_journal_end names;
	struct luge_journal_end log;
};

/* Makes this process a member, unless it is one, and stores its process chunk. `names` is the
 * ancestor that has the modules which it has inherited. */
enum luge_loss luge_journal_begin(struct luge_journal *journal, struct luge_owner names,
				  struct iovec head, struct iovec body);

/* Adds one chunk. Old notes and switches may be dropped to make room. */
enum luge_loss luge_journal_add(struct luge_journal *journal, struct iovec head, struct iovec body);

#endif
