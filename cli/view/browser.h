/* Shows a page to the user. */
#ifndef LUGE_CLI_VIEW_BROWSER_H
#define LUGE_CLI_VIEW_BROWSER_H

#include <stdbool.h>

/* Starts $BROWSER, or else the desktop's browser, and does not wait for it. Returns false if there
 * is none. */
bool browser_open(const char *path);

/* For each OS: the program that opens a file on the user's screen, or NULL if there is none. */
const char *desktop_opener(void);

#endif
