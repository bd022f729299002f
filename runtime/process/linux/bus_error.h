/* Surviving a SIGBUS in a mapping of the trace: see store/mappings.h. The handler stands in front
 * of the program's own disposition, and passes every other SIGBUS on to it. It is there only while
 * the program cannot tell. */
#ifndef LUGE_RUNTIME_PROCESS_LINUX_BUS_ERROR_H
#define LUGE_RUNTIME_PROCESS_LINUX_BUS_ERROR_H

#include "runtime/base/guard.h"
#include "runtime/record/recording.h"

/* Installs the handler for `active`, or removes it if that is NULL. `is_hooked` says that the
 * program's calls of sigaction() and its kin come by the last two functions here. Guarded, as are
 * the next three. */
void luge_bus_errors_serve(struct luge_recording *active, bool is_hooked);

/* What luge_os_all_may() says of LUGE_CALLS_FAULTS has changed. */
void luge_bus_errors_update(void);

/* Warns if the calling thread blocks SIGBUS where a full disk would raise it. */
void luge_bus_errors_check_thread(struct luge_recording *recording);

void luge_bus_errors_forked(void);

struct luge_bus_access {
	struct luge_guard guard;
	bool is_held;
	bool is_in_vfork_child;
};

/* These enclose a call that reads or sets the disposition of SIGBUS. In between, the kernel has the
 * program's own, so the call needs no imitating. They leave errno as that call does. */
void luge_bus_errors_step_aside(struct luge_bus_access *access);
void luge_bus_errors_step_back(struct luge_bus_access *access);

#endif
