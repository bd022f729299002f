#include "cli/store/dates.h"

#include "common/clock.h"
#include "common/typography.h"
#include "common/units.h"
#include "reader/base/order.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MINUTE_S = 60, HOUR_S = 3600, DAY_S = 86400, LAST_YEAR = 2105 };

uint64_t date_now(void)
{
	return luge_posix_clock_ns(CLOCK_REALTIME);
}

static bool is_word(const char *text, const char *word)
{
	return !strcmp(text, word);
}

static bool parse_days(const char *text, uint64_t *ns)
{
	char *end;
	const double days = strtod(text, &end);
	const char *unit = luge_skip_spaces(end);

	if (!luge_is_digit(*text) || !(days < 100000) ||
	    !(is_word(unit, "d") || is_word(unit, "day") || is_word(unit, "days")))
		return false;
	*ns = (uint64_t)(days * DAY_S) * NS_PER_S;
	return true;
}

/* Cuts `text` in place. */
static bool parse_age(char *text, uint64_t *ns)
{
	const size_t size = strlen(text);
	const uint64_t now = date_now();
	uint64_t age;

	if (size > 3 && is_word(text + size - 3, "ago"))
		text[luge_trimmed_size(text, size - 3)] = '\0';
	text += *text == '-';
	if (!luge_parse_time(text, &age) && !parse_days(text, &age))
		return false;
	*ns = now - least(age, now - 1);
	return true;
}

/* Returns whether the text ends with a zone, which is all of it. */
static bool parse_zone(const char *text, long *offset_s)
{
	struct tm zone = { 0 };

	if (is_word(text, "z") || is_word(text, "utc"))
		return true;
	if (*text != '+' && *text != '-')
		return false;

	const char *end = strptime(text + 1, "%H", &zone);

	if (end && *end)
		end = strptime(end + (*end == ':'), "%M", &zone);
	*offset_s = (*text == '-' ? -1L : 1L) * (zone.tm_hour * HOUR_S + zone.tm_min * MINUTE_S);
	return end && !*end;
}

/* Returns what follows the day, or the text itself if it names none, which means today. */
static const char *parse_day(const char *text, struct tm *date)
{
	const time_t now = (time_t)(date_now() / NS_PER_S);
	struct tm given = { 0 };
	const char *end = strptime(text, "%Y-%m-%d", &given);

	localtime_r(&now, date);
	*date = (struct tm){ .tm_year = date->tm_year,
			     .tm_mon = date->tm_mon,
			     .tm_mday = date->tm_mday };
	if (!strncmp(text, "today", 5))
		return text + 5;
	if (!strncmp(text, "yesterday", 9)) {
		date->tm_mday--;
		return text + 9;
	}
	if (!end)
		return text;
	*date = given;
	timegm(&given);
	if (given.tm_mday != date->tm_mday || date->tm_year + 1900 > LAST_YEAR)
		return NULL;
	return end + (*end == 't');
}

/* Returns what follows the time of day, which may be left out. */
static const char *parse_clock(const char *text, struct tm *date, uint64_t *fraction_ns)
{
	if (!luge_is_digit(*text))
		return text;
	text = strptime(text, "%H:%M", date);
	if (text && *text == ':')
		text = strptime(text + 1, "%S", date);
	if (!text || *text != '.')
		return text;
	for (uint64_t place = NS_PER_S / 10; luge_is_digit(*++text); place /= 10)
		*fraction_ns += (uint64_t)(*text - '0') * place;
	return text;
}

static bool parse_calendar(const char *text, uint64_t *ns)
{
	struct tm date;
	uint64_t fraction_ns = 0;
	long offset_s = 0;
	const char *rest = parse_day(text, &date);

	rest = rest ? parse_clock(luge_skip_spaces(rest), &date, &fraction_ns) : NULL;
	if (!rest || rest == text || (*rest && !parse_zone(luge_skip_spaces(rest), &offset_s)))
		return false;
	date.tm_isdst = -1;

	const time_t seconds = *rest ? timegm(&date) - offset_s : mktime(&date);

	*ns = (uint64_t)seconds * NS_PER_S + fraction_ns;
	return seconds > 0;
}

bool date_parse(const char *text, uint64_t *ns)
{
	char lower[64] = "";

	text = luge_skip_spaces(text);

	const size_t size = luge_trimmed_size(text, strlen(text));

	if (size >= sizeof lower)
		return false;
	for (size_t at = 0; at < size; at++)
		lower[at] = (char)luge_lower(text[at]);
	*ns = date_now();
	return is_word(lower, "now") || parse_calendar(lower, ns) || parse_age(lower, ns);
}

struct shown show_date(uint64_t ns)
{
	const time_t seconds = (time_t)(ns / NS_PER_S);
	struct shown shown = { "" };
	struct tm date;

	if (localtime_r(&seconds, &date))
		strftime(shown.text, sizeof shown.text, "%Y-%m-%d %H:%M:%S %z", &date);
	return shown;
}
