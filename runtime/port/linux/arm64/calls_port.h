/* How system calls and seccomp differ on arm64. */
#ifndef LUGE_RUNTIME_PORT_LINUX_ARM64_CALLS_PORT_H
#define LUGE_RUNTIME_PORT_LINUX_ARM64_CALLS_PORT_H

#include <linux/audit.h>
#include <stdbool.h>

#define LUGE_AUDIT_ARCHITECTURE AUDIT_ARCH_AARCH64

/* Whether reading the CPU's counter faults in strict mode. */
#define LUGE_STRICT_MODE_STOPS_COUNTER false

/* PROT_BTI, which code keeps while it is patched. */
#define LUGE_PROT_GUARDED 0x10

/* Rows of system_calls.c. */
#define LUGE_PATH_CALLS(CALL, groups)                                           \
	CALL(readlinkat, groups), CALL(renameat, groups), CALL(linkat, groups), \
		CALL(unlinkat, groups), CALL(faccessat, groups)
#define LUGE_POLL_CALL(CALL, groups) CALL(ppoll, groups)

#endif
