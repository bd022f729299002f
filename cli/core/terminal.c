#include "cli/core/terminal.h"

#include "common/clock.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { PROGRESS_DELAY_MS = 1000, PROGRESS_PERIOD_MS = 100, WIDEST_TERMINAL = 10000 };

static struct {
	bool is_started;
	bool is_off;
	bool is_shown;
	uint64_t next_ms;
} progress;

size_t terminal_width(void)
{
	const char *columns = getenv("COLUMNS");
	const long wanted = columns ? strtol(columns, NULL, 10) : 0;
	struct winsize size;

	if (wanted > 0 && wanted <= WIDEST_TERMINAL)
		return (size_t)wanted;
	return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) ? 0 : size.ws_col;
}

static bool takes_escapes(int descriptor)
{
	const char *kind = getenv("TERM");

	return isatty(descriptor) && !(kind && !strcmp(kind, "dumb"));
}

const char *terminal_style(enum style style)
{
	static const char *const escapes[] = {
		[STYLE_PLAIN] = "\033[0m", [STYLE_BOLD] = "\033[1m",   [STYLE_DIM] = "\033[2m",
		[STYLE_RED] = "\033[31m",  [STYLE_GREEN] = "\033[32m", [STYLE_YELLOW] = "\033[33m",
		[STYLE_CYAN] = "\033[36m",
	};
	static int has_colour = -1;

	if (has_colour < 0) {
		const char *refusal = getenv("NO_COLOR");

		has_colour = takes_escapes(STDOUT_FILENO) && !(refusal && *refusal);
	}
	return has_colour ? escapes[style] : "";
}

void progress_show(const char *what, uint64_t done, uint64_t total)
{
	if (progress.is_off)
		return;

	const uint64_t ms = luge_monotonic_ns() / 1000000;

	if (!progress.is_started) {
		progress.is_started = true;
		progress.is_off = !takes_escapes(STDERR_FILENO) || atexit(progress_clear);
		progress.next_ms = ms + PROGRESS_DELAY_MS;
	}
	if (ms < progress.next_ms)
		return;
	progress.next_ms = ms + PROGRESS_PERIOD_MS;
	progress.is_shown = true;
	fprintf(stderr, "\rluge: %s %.0f%%\033[K", what,
		done < total ? 100.0 * (double)done / (double)total : 100.0);
}

void progress_clear(void)
{
	if (progress.is_shown)
		fputs("\r\033[K", stderr);
	progress.is_shown = false;
}

void progress_yield_to_output(void)
{
	progress_clear();
	progress.is_off |= isatty(STDOUT_FILENO);
}
