/* The ELF property by which assembly for x86_64 says what control-flow protection it works with. */
#ifndef LUGE_RUNTIME_PORT_LINUX_X86_64_PROPERTY_PORT_H
#define LUGE_RUNTIME_PORT_LINUX_X86_64_PROPERTY_PORT_H

#define PROTECTION_PROPERTY 0xc0000002 /* GNU_PROPERTY_X86_FEATURE_1_AND */
#define PROTECTIONS 3                  /* indirect branch tracking and shadow stacks */

#endif
