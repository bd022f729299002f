/* Takes in the libraries that have been loaded since the last time. The runtime must be prepared.
 */
#ifndef LUGE_RUNTIME_PROCESS_LOADING_H
#define LUGE_RUNTIME_PROCESS_LOADING_H

/* `initialising` is NULL, or an address in an image that has announced itself: the loader is about
 * to run its constructors. */
void luge_loading_catch_up(const void *initialising);

#endif
