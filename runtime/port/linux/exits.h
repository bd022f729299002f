/* What Linux adds to luge_os_hook_exits(). */
#ifndef LUGE_RUNTIME_PORT_LINUX_EXITS_H
#define LUGE_RUNTIME_PORT_LINUX_EXITS_H

#include "runtime/port/cpu.h"

/* The hook that the images call in place of this function, if it is posix_spawn or one of its kin;
 * else NULL. It takes six words. */
luge_callee *luge_hook_of_spawner(const char *name);

/* It may run in a signal handler, or in a child of vfork. `environment` may be NULL. */
typedef void luge_program_watcher(const char *program, char *const *environment);

/* Has the hooks call `watcher` ahead of exec, posix_spawn and their kin. */
void luge_watch_new_programs(luge_program_watcher *watcher);

#endif
