/* The runtime's part in the life of the process: its start, new libraries, threads that begin and
 * end, fork and exit. This is where the layers are joined together. */
#ifndef LUGE_RUNTIME_PROCESS_LIFECYCLE_H
#define LUGE_RUNTIME_PROCESS_LIFECYCLE_H

#include <stdbool.h>

/* Readies the runtime on first use. Returns 0, or -errno with luge_error() set if this copy of it
 * cannot work. Until it has succeeded, nothing may use the guard, the lock, the clock or a key. */
int luge_prepare(void);

/* For an image whose constructors are about to run. `address` lies in it. */
void luge_image_loaded(const void *address);

/* The rest is implemented for each OS. */

/* Has luge_image_loaded() called for each library that is loaded from now on. */
void luge_watch_images(void);

/* Whether an image ahead of ours has the runtime too. That copy then does all the work. */
bool luge_is_second_copy(void);

/* Whether the calling thread is one that `luge record -p` has started to load the runtime. */
bool luge_is_being_attached(void);

#endif
