/* Finds the calls that are over their threshold and have yet to end. Both must be guarded. */
#ifndef LUGE_RUNTIME_FEATURES_WHEN_HANGS_H
#define LUGE_RUNTIME_FEATURES_WHEN_HANGS_H

void luge_hangs_check(void);

/* The same, unless that was done a moment ago. */
void luge_hangs_check_if_due(void);

#endif
