/* Checks of what a function's contract demands, such as holding the lock. They are made only in a
 * build with -Dcontracts=true, which is for testing luge: there a broken one aborts. In any other
 * build they are compiled and then dropped. */
#ifndef LUGE_RUNTIME_BASE_CONTRACT_H
#define LUGE_RUNTIME_BASE_CONTRACT_H

_Noreturn void luge_contract_broken(const char *file, int line, const char *condition);

#define LUGE_ASSERT(condition)                                                                 \
	(LUGE_CONTRACTS && !(condition) ? luge_contract_broken(__FILE__, __LINE__, #condition) \
					: (void)0)

#endif
