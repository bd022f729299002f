/* Looking into a file that this process has been cut off from. Async-signal-safe, and guarded. */
#ifndef LUGE_RUNTIME_STORE_CUT_OFF_H
#define LUGE_RUNTIME_STORE_CUT_OFF_H

#include "runtime/store/file.h"

/* Returns LUGE_LOSS_TRUNCATED or LUGE_LOSS_NO_PAGE, and leaves that in the header if there still is
 * one. It touches no mapping, so it cannot fault. */
enum luge_loss luge_file_explain_cut_off(const struct luge_file *file);

/* Opens its path, if that still leads to the very file that is open, whatever that now holds.
 * Returns a descriptor or -1. */
int luge_file_open_same(const struct luge_file *file);

#endif
