/* The calls of the program that a recording has to hear of: vfork, naming a thread, giving up
 * rights, entering a sandbox and handling SIGBUS. Implemented for each OS. docs/safety.md says what
 * is lost without them. */
#ifndef LUGE_RUNTIME_PROCESS_HOOKS_H
#define LUGE_RUNTIME_PROCESS_HOOKS_H

#include "runtime/record/feature.h"

extern const struct luge_feature luge_hooks_feature;

#endif
