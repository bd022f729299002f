/* How system calls and seccomp differ on x86_64. */
#ifndef LUGE_RUNTIME_PORT_LINUX_X86_64_CALLS_PORT_H
#define LUGE_RUNTIME_PORT_LINUX_X86_64_CALLS_PORT_H

#include <linux/audit.h>
#include <stdbool.h>

#define LUGE_AUDIT_ARCHITECTURE AUDIT_ARCH_X86_64

/* Whether reading the CPU's counter faults in strict mode. */
#define LUGE_STRICT_MODE_STOPS_COUNTER true

/* No flag of mprotect guards code here. */
#define LUGE_PROT_GUARDED 0

/* Rows of system_calls.c. */
#define LUGE_PATH_CALLS(CALL, groups)                                                           \
	CALL(readlink, groups), CALL(rename, groups), CALL(link, groups), CALL(unlink, groups), \
		CALL(access, groups)
#define LUGE_POLL_CALL(CALL, groups) CALL(poll, groups)

#endif
