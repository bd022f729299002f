/* Quantities as people type them. Each parser takes the whole of `text`, in either case, allows a
 * fraction and spaces around the number and the unit, ignores the locale, and returns false for
 * anything else. */
#ifndef LUGE_COMMON_UNITS_H
#define LUGE_COMMON_UNITS_H

#include <stdbool.h>
#include <stdint.h>

/* 4096, 64K, 8MiB, 1.5gb: all units are powers of 1024. */
bool luge_parse_size(const char *text, uint64_t *bytes);

/* 500us, 1.5s, 2min. Only 0 needs no unit. */
bool luge_parse_time(const char *text, uint64_t *ns);

/* 5%, 0.5%, or a bare 5; the result is in millionths. */
bool luge_parse_percent(const char *text, uint64_t *millionths);

/* 1, true, yes, on; 0, false, no, off. */
bool luge_parse_switch(const char *text, bool *on);

#endif
