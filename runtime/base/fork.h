/* Noticing a fork that ran no fork handlers, as _Fork and a raw clone do. The kernel wipes luge_hot
 * in the child, which sends the first event there down the slow path. */
#ifndef LUGE_RUNTIME_BASE_FORK_H
#define LUGE_RUNTIME_BASE_FORK_H

/* Once. `catch_up` runs in such a child, guarded, and must begin a new generation. */
void luge_fork_init(void (*catch_up)(void));

/* Calls `catch_up` if there has been such a fork. Must be guarded. Whoever enters the guard from
 * the program's code calls this before touching state that threads share. */
void luge_notice_fork(void);

#endif
