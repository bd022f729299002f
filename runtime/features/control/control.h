/* `control`: a thread that serves `luge record -p` and `luge snap`. */
#ifndef LUGE_RUNTIME_FEATURES_CONTROL_CONTROL_H
#define LUGE_RUNTIME_FEATURES_CONTROL_CONTROL_H

#include "runtime/record/feature.h"

extern const struct luge_feature luge_control_feature;

/* The thread runs while the process's own recording has the option, and for good after this. */
void luge_control_keep_on(void);

/* Has the thread serve one request from this channel, with or without `control`, and takes over the
 * descriptor. Otherwise returns -errno with luge_error() set. Guarded, with no lock held. */
int luge_control_admit(int channel);

#endif
