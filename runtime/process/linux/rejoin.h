/* Beginning the process's recording again, once it has been cut off from its file. */
#ifndef LUGE_RUNTIME_PROCESS_LINUX_REJOIN_H
#define LUGE_RUNTIME_PROCESS_LINUX_REJOIN_H

/* The `chores` of record/feature.h. */
void luge_rejoin_if_cut_off(void);

#endif
