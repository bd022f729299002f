#include "runtime/features/detours/detours.h"

#include <unistd.h>

const struct luge_feature luge_detours_feature = { 0 };

void luge_detours_set_live_planner(int channel)
{
	if (channel >= 0)
		close(channel);
}
