/* The process's XRay flags, from the program and the environment. Needs the runtime lock. */
#ifndef LUGE_RUNTIME_XRAY_SETTINGS_H
#define LUGE_RUNTIME_XRAY_SETTINGS_H

#include "runtime/xray/options.h"

/* The value of the scope's variable, or NULL if it is empty or not to be trusted. Needs no lock. */
const char *luge_xray_variable(enum luge_xray_scope scope);

/* What the program's __xray_default_options() gives, or NULL if it has none. Needs no lock.
 * Implemented for each OS. */
const char *luge_xray_program_defaults(void);

/* Reads `defaults`, which may be NULL, and then XRAY_OPTIONS. */
void luge_xray_read_settings(const char *defaults);

const struct luge_xray_options *luge_xray_settings(void);

/* Reads the mode's variable, and then what its log_init() was given. */
struct luge_xray_mode_options luge_xray_mode_settings(enum luge_xray_scope mode, const char *text,
						      size_t size);

/* The last part of argv[0]. */
const char *luge_xray_program_name(void);

#endif
