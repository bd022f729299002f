/* Tells the signals that a terminal sent, which have reached the whole foreground group, from those
 * sent to this process alone. One implementation for each OS. */
#ifndef LUGE_CLI_RECORD_TERMINAL_SIGNALS_H
#define LUGE_CLI_RECORD_TERMINAL_SIGNALS_H

#include <signal.h>
#include <stdbool.h>

static inline bool terminal_can_send(int signal)
{
	return signal == SIGINT || signal == SIGQUIT || signal == SIGWINCH;
}

/* Once. It may fork, so it comes before opening anything that must be seen to close. */
void terminal_signals_prepare(void);

/* For the handler of that signal, with the others blocked. */
bool terminal_sent(int signal, const siginfo_t *info);

#endif
