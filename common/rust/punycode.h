/* Identifiers beyond ASCII: Punycode (RFC 3492), with '_' in place of its '-'. */
#ifndef LUGE_COMMON_RUST_PUNYCODE_H
#define LUGE_COMMON_RUST_PUNYCODE_H

#include "common/rust/parser.h"

void luge_rust_print_punycode(struct luge_rust_parser *parser, struct luge_rust_text text);

#endif
