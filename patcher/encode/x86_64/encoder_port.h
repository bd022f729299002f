/* The encoder for the CPU that this is built for. The build puts this folder on the path. */
#ifndef LUGE_PATCHER_ENCODE_X86_64_ENCODER_PORT_H
#define LUGE_PATCHER_ENCODE_X86_64_ENCODER_PORT_H

#include "patcher/encode/x86_64/encoder.h"

#define LUGE_SLED_SIZE LUGE_X86_64_SLED_SIZE
#define LUGE_BRANCH_REACH (1ULL << 31)
#define luge_encoder_reaches luge_x86_64_reaches
#define luge_encoder_is_pristine luge_x86_64_is_pristine
#define luge_encoder_has_breakpoint luge_x86_64_has_breakpoint
#define luge_encoder_tail_is_unsafe luge_x86_64_tail_is_unsafe
#define luge_encoder_write_body luge_x86_64_write_body
#define luge_encoder_set_route luge_x86_64_set_route
#define luge_encoder_write_island luge_x86_64_write_island

#endif
