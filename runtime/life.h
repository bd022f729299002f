/* The runtime's part in the life of the process: its start, new libraries, fork and exit. */
#ifndef LUGE_RUNTIME_LIFE_H
#define LUGE_RUNTIME_LIFE_H

/* The OS calls this for an image whose constructors are about to run. `address` lies in it. */
void luge_image_loaded(const void *address);

/* Starts and ends the runtime's threads, as the recordings now want. No lock may be held. */
void luge_life_update_services(void);

/* Looks for a C++ demangler, ahead of matching globs. No lock may be held. */
void luge_find_demangler(void);

/* For the engine: in the child of any fork, quietly; then, after fork() only, with no lock held. */
void luge_life_forked(void);
void luge_life_resume_in_child(void);

#endif
