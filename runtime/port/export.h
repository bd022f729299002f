#ifndef LUGE_RUNTIME_PORT_EXPORT_H
#define LUGE_RUNTIME_PORT_EXPORT_H

/* Everything else in the runtime is hidden. */
#define LUGE_EXPORT __attribute__((visibility("default")))

#endif
