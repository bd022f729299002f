/* Shows a page to the user. */
#ifndef LUGE_CLI_VIEW_BROWSER_H
#define LUGE_CLI_VIEW_BROWSER_H

#include <stdbool.h>

/* Starts $BROWSER, or else the desktop's browser, and does not wait for it. Returns false if there
 * is none. */
bool browser_open(const char *path);

#endif
