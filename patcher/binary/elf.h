/* The parser of ELF files. */
#ifndef LUGE_PATCHER_BINARY_ELF_H
#define LUGE_PATCHER_BINARY_ELF_H

#include "patcher/binary/parser.h"

extern const struct luge_binary_parser luge_elf_parser;

#endif
