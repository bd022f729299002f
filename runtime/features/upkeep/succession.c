#include "runtime/features/upkeep/succession.h"

#include "common/clock.h"
#include "common/trace_names.h"
#include "runtime/record/recording.h"

#include <string.h>

enum { PERIOD_NS = 400000000 };

/* Two of the runtime's threads may be here at once. At worst both look, which the names' lock
 * allows.
 */
static struct {
	_Atomic uint64_t next_ns;
	_Atomic uint64_t settled; /* the serial of a recording that has no name to wait for */
} succession;

/* Returns the recording's serial, or 0 if it wants nothing. A run that is no service stays where it
 * is: whoever began the run before it is about to read FILE. */
static uint64_t copy_path(char path[PATH_MAX])
{
	const struct luge_recording *active = luge_recording_acquire();
	uint64_t serial = 0;

	if (active == luge_own_recording() && active->serial != succession.settled &&
	    (active->options.ring || active->options.control)) {
		memcpy(path, active->file.path, PATH_MAX);
		serial = active->serial;
	}
	luge_recording_release();
	return serial;
}

void luge_succession_try(void)
{
	const uint64_t now = luge_monotonic_ns();
	char path[PATH_MAX];

	if (now < succession.next_ns)
		return;
	succession.next_ns = now + PERIOD_NS;

	const uint64_t serial = copy_path(path);

	if (serial && !luge_trace_succeed(path))
		succession.settled = serial;
}
