#include "reader/base/quantity.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* Three significant digits in the largest unit that fits. `units` ends with NULL. */
static struct shown show_scaled(uint64_t amount, double step, const char *const *units)
{
	struct shown shown;
	double value = (double)amount;
	int decimals = 0;

	while (value >= 999.5 && units[1]) {
		value /= step;
		units++;
		decimals = (value < 99.95) + (value < 9.995);
	}
	snprintf(shown.text, sizeof shown.text, "%.*f %s", decimals, value, *units);
	return shown;
}

struct shown show_duration(uint64_t ns)
{
	return show_scaled(ns, 1000, (const char *const[]){ "ns", "us", "ms", "s", NULL });
}

struct shown show_size(uint64_t bytes)
{
	struct shown shown;

	if (bytes >= 1024)
		return show_scaled(bytes, 1024,
				   (const char *const[]){ "B", "KiB", "MiB", "GiB", "TiB", NULL });
	snprintf(shown.text, sizeof shown.text, "%" PRIu64 " B", bytes);
	return shown;
}

struct shown show_count(uint64_t count)
{
	struct shown shown = { "" };
	char digits[24];
	const int size = snprintf(digits, sizeof digits, "%" PRIu64, count);

	for (int from = 0, to = 0; from < size; from++) {
		if (from && (size - from) % 3 == 0)
			shown.text[to++] = ',';
		shown.text[to++] = digits[from];
	}
	return shown;
}

struct shown show_rough_count(uint64_t count)
{
	if (count < 1000000)
		return show_count(count);
	return show_scaled(count, 1000,
			   (const char *const[]){ "", "", "million", "billion", NULL });
}

struct shown show_share(uint64_t part, uint64_t whole)
{
	struct shown shown;

	snprintf(shown.text, sizeof shown.text, "%.1f%%",
		 whole ? 100.0 * (double)part / (double)whole : 0.0);
	return shown;
}

struct shown show_instant(uint64_t ns)
{
	struct shown shown;

	snprintf(shown.text, sizeof shown.text, "%" PRIu64 ".%09" PRIu64, ns / 1000000000,
		 ns % 1000000000);
	return shown;
}

/* The greatest power of ten that is not above it. */
static uint64_t last_digit_of(uint64_t resolution_ns)
{
	uint64_t digit = 1;

	while (digit <= resolution_ns / 10)
		digit *= 10;
	return digit;
}

/* With no zero at the end of its decimals. */
static struct shown show_bare(const char *sign, uint64_t ns)
{
	const struct shown whole = show_duration(ns);
	const char *unit = strchr(whole.text, ' ');
	const char *end = unit;
	struct shown shown;

	while (memchr(whole.text, '.', (size_t)(end - whole.text)) && strchr("0.", end[-1]))
		end--;
	snprintf(shown.text, sizeof shown.text, "%s%.*s%.3s", sign, (int)(end - whole.text),
		 whole.text, unit);
	return shown;
}

struct shown show_coarse_duration(uint64_t ns, uint64_t resolution_ns)
{
	const uint64_t digit = last_digit_of(resolution_ns);

	if (!resolution_ns)
		return show_duration(ns);
	return ns < resolution_ns ? show_bare("<", resolution_ns)
				  : show_bare("~", (ns + digit / 2) / digit * digit);
}

struct shown show_coarse_instant(uint64_t ns, uint64_t resolution_ns)
{
	struct shown shown = show_instant(ns);
	size_t size = strlen(shown.text);

	if (!resolution_ns)
		return shown;
	for (uint64_t digit = last_digit_of(resolution_ns);
	     digit > 1 && shown.text[size - 2] != '.'; digit /= 10)
		size--;
	memmove(shown.text + 1, shown.text, size);
	shown.text[0] = '~';
	shown.text[size + 1] = '\0';
	return shown;
}

const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}
