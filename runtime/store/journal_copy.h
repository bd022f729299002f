/* Reads back what a process and its ancestors have put in their journals. */
#ifndef LUGE_RUNTIME_STORE_JOURNAL_COPY_H
#define LUGE_RUNTIME_STORE_JOURNAL_COPY_H

#include "runtime/store/directory.h"

/* Adds those chunks to another file. */
enum luge_loss luge_journal_copy(struct luge_directory *directory, struct luge_file *file);

#endif
