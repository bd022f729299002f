/* The sections in which a stripped ELF file keeps a trace of its symbols. Without libdw, no file
 * has any. */
#ifndef LUGE_READER_SYMBOLS_GNU_DEBUG_H
#define LUGE_READER_SYMBOLS_GNU_DEBUG_H

#include "patcher/binary/contents.h"

/* .gnu_debuglink */
struct debug_link {
	char name[256];
	uint32_t crc; /* the CRC-32 of the whole debug file */
};

/* Returns whether the file has one. */
bool debug_link_read(const char *path, struct debug_link *link);

/* Calls `visit` for each function of a file that has .gnu_debugdata, its compressed symbol table.
 * The names last until the result, which may be NULL, is closed. */
struct mini_debug *mini_debug_read(const char *path, luge_symbol_visitor *visit, void *context);
void mini_debug_close(struct mini_debug *symbols);

#endif
