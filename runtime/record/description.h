/* What a recording says about its process, and where that goes: to the end of the file, or to a
 * journal in a flight recorder. What could not be stored is tried again. All must be guarded. */
#ifndef LUGE_RUNTIME_RECORD_DESCRIPTION_H
#define LUGE_RUNTIME_RECORD_DESCRIPTION_H

#include "common/options.h"
#include "runtime/store/journal.h"

enum { LUGE_HOST_SIZE = 256, LUGE_COMMAND_SIZE = 32768 };

struct luge_description {
	struct luge_file *file;
	const struct luge_options *options;
	struct luge_directory directory; /* of a flight recorder, once it is stored */
	struct luge_journal journal;
	struct luge_owner names; /* the nearest ancestor with modules of its own */
	bool has_modules;
	bool is_forked;
	bool was_appended; /* see luge_description_add_in_passing() */
	_Atomic bool is_stored;
	_Atomic bool lock; /* of a thread that is storing it */
	struct luge_process_chunk head;
	size_t text_size;
	char text[LUGE_HOST_SIZE + LUGE_OPTIONS_TEXT + LUGE_COMMAND_SIZE];
};

/* These two give the process its number in the file, and store nothing yet. */
void luge_description_open(struct luge_description *description, struct luge_file *file,
			   const struct luge_options *options);
void luge_description_forked(struct luge_description *description, uint32_t inherited_ids);

/* No other thread may be using it. */
void luge_description_close(struct luge_description *description);

/* Stores the process chunk, unless that has been done. A ring needs it before its first block. */
enum luge_loss luge_description_store(struct luge_description *description);

/* The flight recorder's directory once this process is a member of it, or else NULL. */
static inline struct luge_directory *
luge_description_directory(struct luge_description *description)
{
	return description->is_stored && description->options->ring ? &description->directory
								    : NULL;
}

/* A process in which ids mean what they do in this one, and which the file keeps at least as long.
 */
uint32_t luge_description_names(const struct luge_description *description);

/* The rest need the runtime lock, or that no other thread exists. */

/* Adds a chunk that describes this process. */
enum luge_loss luge_description_add(struct luge_description *description, const void *head,
				    size_t head_size, const void *body, size_t body_size);

/* The same for one that is not worth joining a flight recorder for; it may have no bytes. Shells
 * and launchers then take no segment, and leave the file at version 1 for a program with the first
 * release's runtime. */
enum luge_loss luge_description_add_in_passing(struct luge_description *description,
					       const void *head, size_t head_size, const void *body,
					       size_t body_size);

#endif
