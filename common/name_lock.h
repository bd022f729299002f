/* Lets one process at a time rename the files of an output. The lock is on FILE.naming, which
 * exists only meanwhile. The folder would not do: users lock folders for ends of their own. */
#ifndef LUGE_COMMON_NAME_LOCK_H
#define LUGE_COMMON_NAME_LOCK_H

/* Returns a descriptor, or -1 if the caller has to go on without the lock. A holder that is stopped
 * keeps it waiting for a few seconds, and then loses the lock. */
int luge_names_lock(const char *output);

/* Takes what luge_names_lock() returned. */
void luge_names_unlock(const char *output, int lock);

#endif
