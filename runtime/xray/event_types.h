/* The numbers of typed events. */
#ifndef LUGE_RUNTIME_XRAY_EVENT_TYPES_H
#define LUGE_RUNTIME_XRAY_EVENT_TYPES_H

#include <stdint.h>

/* As in LLVM, a name is known by its address, and not by its text. */
uint16_t luge_xray_event_type(const char *name);

#endif
