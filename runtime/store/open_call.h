/* A call in a call tree that has yet to end. */
#ifndef LUGE_RUNTIME_STORE_OPEN_CALL_H
#define LUGE_RUNTIME_STORE_OPEN_CALL_H

#include "common/format.h"

struct luge_open_call {
	uint64_t ticks; /* at its entry, plus those for which its fiber has waited */
	uint32_t id;
	uint32_t position;
	struct luge_profile_node *node;
	/* From the node, so that an event need not wait for the one before to find that. */
	uint32_t number;
	uint32_t seed;
};

#endif
