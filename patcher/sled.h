/* A sled is a stretch of idle code that can be turned into a call. */
#ifndef LUGE_PATCHER_SLED_H
#define LUGE_PATCHER_SLED_H

enum luge_cpu { LUGE_CPU_X86_64, LUGE_CPU_ARM64 };

/* Numbered as in XRay's map. */
enum luge_sled_kind {
	LUGE_SLED_ENTRY,
	LUGE_SLED_EXIT,
	LUGE_SLED_TAIL,
	LUGE_SLED_ENTRY_ARGUMENT,
	LUGE_SLED_CUSTOM_EVENT,
	LUGE_SLED_TYPED_EVENT,
	LUGE_SLED_KINDS,
};

#endif
