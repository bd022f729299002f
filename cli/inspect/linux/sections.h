/* Where the probe and its sled map go, as the assembler spells it. */
#ifndef LUGE_CLI_INSPECT_LINUX_SECTIONS_H
#define LUGE_CLI_INSPECT_LINUX_SECTIONS_H

#define PROBE_CODE_SECTION ".text"
#define PROBE_MAP_SECTION "xray_instr_map,\"a\""

#endif
