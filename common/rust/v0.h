/* The v0 mangling, printed as it is read: one function for each rule of its grammar. */
#ifndef LUGE_COMMON_RUST_V0_H
#define LUGE_COMMON_RUST_V0_H

#include "common/rust/parser.h"

void luge_rust_print_v0(struct luge_rust_parser *parser);

#endif
