#ifndef LUGE_CLI_RECORD_PRELOAD_H
#define LUGE_CLI_RECORD_PRELOAD_H

#include <stdbool.h>

/* Sets this process's environment so that the programs that it starts load the runtime, if they
 * can. Returns false, after a remark, if that is impossible. */
bool preload_runtime(void);

#endif
