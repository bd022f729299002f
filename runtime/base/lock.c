#include "runtime/base/lock.h"

#include "runtime/base/contract.h"
#include "runtime/base/fork.h"
#include "runtime/base/side_stack.h"

static struct {
	pthread_mutex_t mutex;
	struct luge_local *_Atomic holder;
} lock = { .mutex = PTHREAD_MUTEX_INITIALIZER };

bool luge_lock_is_held(void)
{
	return lock.holder == luge_os_local();
}

void luge_lock(struct luge_lock_hold *hold)
{
	LUGE_ASSERT(!luge_is_on_side_stack());
	luge_guard_enter(&hold->guard);
	luge_notice_fork();
	hold->is_nested = luge_lock_is_held();
	if (!hold->is_nested) {
		pthread_mutex_lock(&lock.mutex);
		lock.holder = luge_os_local();
	}
}

void luge_unlock(struct luge_lock_hold *hold)
{
	LUGE_ASSERT(luge_lock_is_held());
	if (!hold->is_nested) {
		lock.holder = NULL;
		pthread_mutex_unlock(&lock.mutex);
	}
	luge_guard_leave(&hold->guard);
}

void luge_lock_forked(void)
{
	if (luge_lock_is_held())
		return;
	lock.holder = NULL;
	lock.mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}
