/* What has been done through LLVM's API so far. The runtime lock covers it. */
#ifndef LUGE_RUNTIME_XRAY_STATUS_H
#define LUGE_RUNTIME_XRAY_STATUS_H

#include <stdbool.h>

struct luge_xray_status {
	bool has_patched;
	bool has_had_handler;
	bool has_had_calling_handler; /* one of the program's that is no integer function */
	bool has_logged;              /* a built-in mode has been initialised */
	bool is_booting; /* it is xray_mode, and not the program, that is initialising one now */
};

extern struct luge_xray_status luge_xray_status __attribute__((visibility("hidden")));

#endif
