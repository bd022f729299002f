/* Works out what a seccomp filter would answer, without installing it. */
#ifndef LUGE_RUNTIME_PORT_LINUX_FILTER_H
#define LUGE_RUNTIME_PORT_LINUX_FILTER_H

#include <linux/filter.h>
#include <stdint.h>

enum { LUGE_CALL_ARGUMENTS = 6 };

/* A system call, of whose arguments only some may be known. */
struct luge_call {
	uint32_t architecture; /* an AUDIT_ARCH_ value */
	uint32_t number;
	uint8_t known; /* bit N is for argument N */
	uint32_t arguments[LUGE_CALL_ARGUMENTS];
};

/* From the best to the worst. */
enum luge_verdict {
	LUGE_VERDICT_ALLOWED,
	LUGE_VERDICT_FAILS, /* with an errno */
	LUGE_VERDICT_FATAL, /* or anything else, such as a signal or a supervisor's choice */
};

/* The worst answer for any values of the unknown arguments and of the caller's address. A filter
 * that is malformed, or has too many paths to follow, counts as fatal. */
enum luge_verdict luge_filter_judge(const struct sock_fprog *filter, const struct luge_call *call);

#endif
