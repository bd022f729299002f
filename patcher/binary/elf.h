/* The parser of ELF files. */
#ifndef LUGE_PATCHER_BINARY_ELF_H
#define LUGE_PATCHER_BINARY_ELF_H

#include "patcher/binary/parser.h"

extern const struct luge_binary_parser luge_elf_parser;

void luge_elf_each_section(const struct luge_binary *binary, luge_section_visitor *visit,
			   void *context);

#endif
