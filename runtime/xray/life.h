/* The XRay layer's part in the life of the process. */
#ifndef LUGE_RUNTIME_XRAY_LIFE_H
#define LUGE_RUNTIME_XRAY_LIFE_H

/* Does what XRAY_OPTIONS and __xray_default_options() ask, and nothing if there are neither.
 * `initialising` is as for luge_xray_hold(). No lock may be held. */
void luge_xray_boot(const void *initialising);

/* These two need the engine's lock. */
void luge_xray_image_loaded(const void *address);
void luge_xray_exiting(void);

/* These two must be quiet. */
void luge_xray_thread_ending(void);
void luge_xray_forked(void);

#endif
