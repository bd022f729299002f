/* The user's desktop. Implemented for each OS. */
#ifndef LUGE_CLI_VIEW_DESKTOP_H
#define LUGE_CLI_VIEW_DESKTOP_H

/* The program that opens a file on the user's screen, or NULL if there is none. */
const char *desktop_opener(void);

#endif
