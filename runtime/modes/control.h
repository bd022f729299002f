/* `control`: a thread that serves `luge record -p` and `luge snap`. */
#ifndef LUGE_RUNTIME_MODES_CONTROL_H
#define LUGE_RUNTIME_MODES_CONTROL_H

#include "runtime/modes/service.h"

/* It runs while the process's own recording has the option, and for good after this call. */
void luge_control_keep_on(void);

/* Ends the live recording, if there is one. The engine's lock must not be held. */
void luge_control_end_live(void);

extern struct luge_service luge_control_service;

#endif
