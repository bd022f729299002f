/* Where trace files are mapped. A page of one can be taken away: the file is cut short, or a
 * copy-on-write disk has no room for the page's next version. Touching it then raises SIGBUS.
 *
 * The cure is to cut the process off from that file: blank memory replaces all of its mappings, so
 * that the file stays as a crash would have left it. Replacing the one page would not do, since its
 * old records would then stand among new ones.
 *
 * Everything here is async-signal-safe. Closing, cutting off and mending must be guarded. */
#ifndef LUGE_RUNTIME_STORE_MAPPINGS_H
#define LUGE_RUNTIME_STORE_MAPPINGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A number for the mappings of one opening of a file. With 0, which it gives if too many are open,
 * they are not looked after. */
unsigned luge_mappings_open(void);

/* Once all of them are blank. */
void luge_mappings_close(unsigned file);

/* For pages that have just been mapped. If that returns false, the file has been cut off, and the
 * caller must blank them. A header stays mapped until it faults itself, for its counters' sake. */
bool luge_mappings_add(unsigned file, void *pages, size_t size, bool is_header);

/* Replaces pages by blank ones, whether or not a file is mapped there. */
void luge_mappings_blank(void *pages, size_t size);

void luge_mappings_cut_off(unsigned file);
bool luge_mappings_are_cut_off(unsigned file);

/* Whether a trace file is or was mapped there. */
bool luge_mappings_hold(const void *address);

struct luge_fault {
	const void *address;
	uint64_t changes;
};

/* For a fault at such an address. `previous` is the calling thread's own, and begins as zero.
 * Returns whether the access is to be tried again: false if the address is now the program's. */
bool luge_mappings_mend(const void *address, struct luge_fault *previous);

/* In the child of a fork. */
void luge_mappings_forked(void);

#endif
