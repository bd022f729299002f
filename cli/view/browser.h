/* Shows a page to the user. */
#ifndef LUGE_CLI_VIEW_BROWSER_H
#define LUGE_CLI_VIEW_BROWSER_H

#include <stdbool.h>

/* These start $BROWSER, or else the desktop's browser, and do not wait for it. They return false if
 * there is none. */
bool browser_open_file(const char *path);
bool browser_open_address(char *address);

#endif
