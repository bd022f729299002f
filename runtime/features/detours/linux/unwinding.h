/* Lets unwinders find the information for stubs and islands, which lie in no image. */
#ifndef LUGE_RUNTIME_FEATURES_DETOURS_LINUX_UNWINDING_H
#define LUGE_RUNTIME_FEATURES_DETOURS_LINUX_UNWINDING_H

/* With the runtime lock, and again after each load. */
void luge_detours_hook_unwinders(void);

#endif
