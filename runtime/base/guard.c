#include "runtime/base/guard.h"

#include "sanitizer_port.h"

void luge_guard_enter_blocked(struct luge_guard *guard)
{
	struct luge_local *local = luge_os_local();

	/* Relaxed: only this thread's signal handlers compete, where a sandbox keeps them from
	 * being blocked. The fences here and below make sure that none refills while the cursor is
	 * away. */
	local->inside++;
	atomic_signal_fence(memory_order_seq_cst);
	guard->cursor = atomic_exchange_explicit(&local->cursor, 0, memory_order_relaxed);
	guard->fast_epoch = atomic_load_explicit(&local->fast_epoch, memory_order_relaxed);
	atomic_store_explicit(&local->fast_epoch, 0, memory_order_relaxed);
	/* The thread's next event puts it back. */
	atomic_store_explicit(&local->profile, NULL, memory_order_relaxed);
	guard->saved_errno = *luge_os_errno();
	luge_sanitizer_ignore_begin();
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &guard->cancel_state);
}

void luge_guard_leave_blocked(struct luge_guard *guard)
{
	struct luge_local *local = luge_os_local();

	pthread_setcancelstate(guard->cancel_state, NULL);
	luge_sanitizer_ignore_end();
	*luge_os_errno() = guard->saved_errno;
	atomic_store_explicit(&local->cursor, guard->cursor, memory_order_relaxed);
	atomic_store_explicit(&local->fast_epoch, guard->fast_epoch, memory_order_relaxed);
	atomic_signal_fence(memory_order_seq_cst);
	local->inside--;
}

void luge_guard_enter(struct luge_guard *guard)
{
	luge_os_block_signals(&guard->signals);
	luge_guard_enter_blocked(guard);
}

void luge_guard_leave(struct luge_guard *guard)
{
	luge_guard_leave_blocked(guard);
	luge_os_restore_signals(&guard->signals);
}

bool luge_signals_are_blocked(void)
{
	sigset_t blocked;

	if (!luge_os_may(LUGE_CALLS_SIGNALS))
		return true; /* as far as they can be */
	return !pthread_sigmask(SIG_BLOCK, NULL, &blocked) && sigismember(&blocked, SIGPIPE);
}

bool luge_is_guarded(void)
{
	return luge_os_local()->inside && luge_signals_are_blocked();
}
