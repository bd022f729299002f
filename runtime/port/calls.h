/* The runtime's system calls, in groups by what they are for. A program that enters a sandbox may
 * be killed for any call, so whoever is about to make one first asks luge_os_may() for its group.
 * docs/safety.md lists the groups' calls. */
#ifndef LUGE_RUNTIME_PORT_CALLS_H
#define LUGE_RUNTIME_PORT_CALLS_H

enum luge_calls {
	/* The port sees to these three itself. */
	LUGE_CALLS_SIGNALS = 1 << 0, /* blocking signals in the guard */
	LUGE_CALLS_CLOCK = 1 << 1,
	LUGE_CALLS_IDS = 1 << 2,

	LUGE_CALLS_FAULTS = 1 << 3, /* handling SIGBUS */

	/* Each of these is granted only with the one before it, and the first with SIGNALS and IDS.
	 */
	LUGE_CALLS_STORE = 1 << 4,   /* taking memory, and using descriptors that are open */
	LUGE_CALLS_SET_UP = 1 << 5,  /* opening files and changing code */
	LUGE_CALLS_THREADS = 1 << 6, /* threads and sockets */

	/* The port sees to these two as well. */
	LUGE_CALLS_WAITS = 1 << 7, /* asking how long a thread has run */
	LUGE_CALLS_PEEK = 1 << 8,  /* reading memory that may not be there */
	LUGE_CALLS_ALL = (1 << 9) - 1,
};

#endif
