/* Every register, the flags and errno around functions that touch none of them. */
#include "clobber.h"

TRACED void probed_leaf(void)
{
	KEEP();
}

TRACED void probed_tail(void)
{
	KEEP();
	probed_leaf();
}

UNTRACED static void probe_both(void)
{
	static unsigned round;

	for (int i = 0; i < 4; i++) {
		errno = EXDEV;
		machine_probe(probed_tail, round++);
		machine_probe(probed_leaf, round++);
		CHECK(errno == EXDEV);
	}
}

SCENARIO(narrow)
{
	machine_prepare(false);
	exercise(probe_both, 8, 4);
}

SCENARIO(wide)
{
	machine_prepare(true);
	exercise(probe_both, 8, 4);
}
