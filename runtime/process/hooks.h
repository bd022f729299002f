/* The calls of the program that a recording has to hear of: vfork, naming a thread, and giving up
 * rights. Implemented for each OS. Without them traces are less exact, as docs/safety.md says. */
#ifndef LUGE_RUNTIME_PROCESS_HOOKS_H
#define LUGE_RUNTIME_PROCESS_HOOKS_H

#include "runtime/record/feature.h"

extern const struct luge_feature luge_hooks_feature;

#endif
