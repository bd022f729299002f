/* The encoder for the CPU that this is built for. The build puts this folder on the path. */
#ifndef LUGE_PATCHER_ENCODE_ARM64_ENCODER_PORT_H
#define LUGE_PATCHER_ENCODE_ARM64_ENCODER_PORT_H

#include "patcher/encode/arm64/encoder.h"

#define LUGE_SLED_SIZE LUGE_ARM64_SLED_SIZE
#define LUGE_BRANCH_REACH (1ULL << 27)
#define luge_encoder_reaches luge_arm64_reaches
#define luge_encoder_is_pristine luge_arm64_is_pristine
#define luge_encoder_has_breakpoint luge_arm64_has_breakpoint
#define luge_encoder_tail_is_unsafe(sled, start, end) \
	((void)(sled), (void)(start), (void)(end), false)
#define luge_encoder_write_body luge_arm64_write_body
#define luge_encoder_set_route luge_arm64_set_route
#define luge_encoder_write_island luge_arm64_write_island

#endif
