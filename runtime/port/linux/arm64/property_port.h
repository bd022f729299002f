/* The ELF property by which assembly for arm64 says what control-flow protection it works with. */
#ifndef LUGE_RUNTIME_PORT_LINUX_ARM64_PROPERTY_PORT_H
#define LUGE_RUNTIME_PORT_LINUX_ARM64_PROPERTY_PORT_H

#define PROTECTION_PROPERTY 0xc0000000 /* GNU_PROPERTY_AARCH64_FEATURE_1_AND */
#define PROTECTIONS 7                  /* BTI, pointer authentication and guarded control stacks */

#endif
