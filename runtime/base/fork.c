#include "runtime/base/fork.h"

#include "runtime/base/contract.h"
#include "runtime/base/guard.h"

static void (*catch_up_in_child)(void);

void luge_fork_init(void (*catch_up)(void))
{
	catch_up_in_child = catch_up;
}

void luge_notice_fork(void)
{
	LUGE_ASSERT(luge_is_guarded());
	if (!luge_hot.generation)
		catch_up_in_child();
}
