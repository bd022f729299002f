/* The logging modes that have been registered, and the one that is selected. Each function takes
 * the runtime lock itself, but for luge_xray_modes_add(). */
#ifndef LUGE_RUNTIME_XRAY_MODES_H
#define LUGE_RUNTIME_XRAY_MODES_H

#include <luge_xray.h>

struct luge_named_mode {
	const struct luge_named_mode *next;
	XRayLogImpl calls;
	const char *name;
};

struct luge_xray_selection {
	XRayLogImpl calls; /* all NULL if there is none */
	const char *name;
	XRayBuffer (*iterator)(XRayBuffer previous);
};

/* Keeps `mode` itself, whose name must be new. For the built-in modes, at the start. */
void luge_xray_modes_add(struct luge_named_mode *mode);

/* Each implements the function of <luge_xray.h> whose name ends as its own does. */
XRayLogRegisterStatus luge_xray_register_mode(const char *name, XRayLogImpl calls);
XRayLogRegisterStatus luge_xray_select_mode(const char *name);
void luge_xray_set_log_impl(XRayLogImpl calls);
void luge_xray_remove_log_impl(void);
void luge_xray_set_buffer_iterator(XRayBuffer (*next)(XRayBuffer previous));

/* A copy, so that the mode's functions, which may be the program's, run without the lock. */
struct luge_xray_selection luge_xray_selected(void);

#endif
