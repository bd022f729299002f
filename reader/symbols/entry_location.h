/* Where DWARF says that a parameter is as its function begins. */
#ifndef LUGE_READER_SYMBOLS_ENTRY_LOCATION_H
#define LUGE_READER_SYMBOLS_ENTRY_LOCATION_H

#include "patcher/sled.h"
#include "reader/symbols/pieces.h"

#include <elfutils/libdw.h>

enum entry_state {
	ENTRY_GONE,   /* it has no location at all */
	ENTRY_LATER,  /* it has one only further on */
	ENTRY_HIDDEN, /* it is passed, but its location holds only after the prologue, or is too
			 complex */
	ENTRY_KNOWN,
};

/* `address` is where the compiler begins the locations: gcc at the function's start, and clang
 * after its entry sled. `*pieces` is filled in for ENTRY_KNOWN. */
enum entry_state entry_location(Dwarf_Die *parameter, enum luge_cpu cpu, uint64_t address,
				struct pieces *pieces);

#endif
