/* Names and marks are any bytes. These make them safe to show. */
#ifndef LUGE_CLI_CORE_TEXT_H
#define LUGE_CLI_CORE_TEXT_H

#include "cli/core/utf8.h"

#include <stdio.h>

/* The bytes as text_make_visible() spells them. The caller frees it. */
__attribute__((returns_nonnull)) char *text_visible(const char *bytes, size_t size);

/* Writes a NUL-ended text in that form. */
void text_print(FILE *out, const char *text);

/* The columns that valid UTF-8 takes on a terminal. */
size_t text_width(const char *text);

/* A text made visible, with its middle left out to fit `width` columns. The caller frees it. */
__attribute__((returns_nonnull)) char *text_fit(const char *text, size_t width);

/* A function's name made visible and at most `width` columns wide. It gives up parameters, then
 * template arguments, then its return type and outer scopes, then all but its own last part, and
 * only then the middle of that. The caller frees it. */
__attribute__((returns_nonnull)) char *text_fit_name(const char *name, size_t width);

/* Writes a JSON string, quotes included. Invalid bytes become U+FFFD. `<`, `>`, `&`, U+2028 and
 * U+2029 are escaped too, so it can also stand in a script element. */
void json_print_bytes(FILE *out, const char *bytes, size_t size);
void json_print_text(FILE *out, const char *text);

#endif
