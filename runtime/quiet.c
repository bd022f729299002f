#include "runtime/quiet.h"

void luge_quiet_mute(struct luge_quiet *quiet)
{
	struct luge_local *local = luge_os_local();

	/* Relaxed: with signals blocked, nothing else touches these. */
	quiet->cursor = atomic_load_explicit(&local->cursor, memory_order_relaxed);
	quiet->fast_epoch = atomic_load_explicit(&local->fast_epoch, memory_order_relaxed);
	atomic_store_explicit(&local->cursor, 0, memory_order_relaxed);
	atomic_store_explicit(&local->fast_epoch, 0, memory_order_relaxed);
	local->inside++;
	quiet->saved_errno = *luge_os_errno();
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &quiet->cancel_state);
}

void luge_quiet_unmute(struct luge_quiet *quiet)
{
	struct luge_local *local = luge_os_local();

	pthread_setcancelstate(quiet->cancel_state, NULL);
	*luge_os_errno() = quiet->saved_errno;
	local->inside--;
	atomic_store_explicit(&local->cursor, quiet->cursor, memory_order_relaxed);
	atomic_store_explicit(&local->fast_epoch, quiet->fast_epoch, memory_order_relaxed);
}

void luge_quiet_begin(struct luge_quiet *quiet)
{
	luge_os_block_signals(&quiet->signals);
	luge_quiet_mute(quiet);
}

void luge_quiet_end(struct luge_quiet *quiet)
{
	luge_quiet_unmute(quiet);
	luge_os_restore_signals(&quiet->signals);
}
