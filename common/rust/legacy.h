/* The legacy mangling: a nested C++ name whose last part is a hash, with punctuation escaped. */
#ifndef LUGE_COMMON_RUST_LEGACY_H
#define LUGE_COMMON_RUST_LEGACY_H

#include "common/rust/parser.h"

void luge_rust_print_legacy(struct luge_rust_parser *parser);

#endif
