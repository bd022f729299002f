/* The pids and tids of an export. Viewers tell processes and threads apart by nothing else, but
 * processes can share them: in other pid namespaces, or one after another. The first keeps its
 * numbers. Each later one gets numbers that no system gives out, and has the true ones in its
 * names. A process stays one across exec. */
#ifndef LUGE_CLI_EXPORT_IDENTITIES_H
#define LUGE_CLI_EXPORT_IDENTITIES_H

#include "cli/input/input.h"

struct identity {
	uint32_t process; /* an index into trace.processes */
	uint32_t pid;
	uint32_t tid;
	char *process_name;
	char *thread_name;
};

/* One for each of the trace's threads, whatever is selected. Remarks if any has new numbers. */
struct identity *identities_assign(struct input *input);
void identities_free(struct identity *identities, const struct trace *trace);

/* That of a thread of the process, which must have one. */
const struct identity *identity_of_process(const struct identity *identities,
					   const struct trace *trace, size_t process);

#endif
