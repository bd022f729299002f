#include "cli/record/terminal_signals.h"

void terminal_signals_prepare(void)
{
}

/* A process outside our pid namespace has no pid here either, so only the code tells. */
bool terminal_sent(int signal, const siginfo_t *info)
{
	return terminal_can_send(signal) && info->si_code == SI_KERNEL;
}
