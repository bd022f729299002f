/* libdw reads only ELF, so the DWARF of a .dSYM is handed to it in an ELF file's wrapping. */
#ifndef LUGE_READER_SYMBOLS_SOURCE_DSYM_H
#define LUGE_READER_SYMBOLS_SOURCE_DSYM_H

#include "patcher/binary/contents.h"

/* Returns the size of the ELF file that holds the debug sections of the Mach-O `binary`, or 0 if
 * there are none. Writes it to `image`, which is zeroed, unless that is NULL. */
size_t dsym_wrap_as_elf(const struct luge_binary *binary, char *image);

#endif
