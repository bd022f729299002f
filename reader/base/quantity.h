/* Quantities as people read them. The text is returned by value, so that
 * printf("%s", show_duration(ns).text) needs no buffer. */
#ifndef LUGE_READER_BASE_QUANTITY_H
#define LUGE_READER_BASE_QUANTITY_H

#include <stdint.h>

struct shown {
	char text[32];
};

struct shown show_duration(uint64_t ns);                /* 87 ns, 1.23 us, 45.6 ms, 789 s */
struct shown show_size(uint64_t bytes);                 /* 87 B, 1.23 KiB, 45.6 MiB */
struct shown show_count(uint64_t count);                /* 1,234,567 */
struct shown show_rough_count(uint64_t count);          /* 12,345 or 1.23 million */
struct shown show_share(uint64_t part, uint64_t whole); /* 12.3% */
struct shown show_instant(uint64_t ns);                 /* 1.234567890, in seconds */

/* These two claim no more than a resolution allows, unless that is 0: <100 us, ~300 us, ~1.2 ms;
 * ~1.2345. */
struct shown show_coarse_duration(uint64_t ns, uint64_t resolution_ns);
struct shown show_coarse_instant(uint64_t ns, uint64_t resolution_ns);

/* "s" unless there is one. */
const char *plural(uint64_t count);

#endif
