/* Tells of programs that are run with an environment in which they cannot join the run. Adding to
 * that environment would change what they do. */
#ifndef LUGE_RUNTIME_PROCESS_LINUX_CHILDREN_H
#define LUGE_RUNTIME_PROCESS_LINUX_CHILDREN_H

/* Once, while the environment is still the one that the process was given. */
void luge_children_watch(void);

#endif
