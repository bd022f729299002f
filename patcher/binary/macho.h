/* The parser of Mach-O files. */
#ifndef LUGE_PATCHER_BINARY_MACHO_H
#define LUGE_PATCHER_BINARY_MACHO_H

#include "patcher/binary/parser.h"

extern const struct luge_binary_parser luge_macho_parser;

#endif
