/* Where the probe and its sled map go, as the assembler spells it. */
#ifndef LUGE_CLI_INSPECT_DARWIN_SECTIONS_H
#define LUGE_CLI_INSPECT_DARWIN_SECTIONS_H

#define PROBE_CODE_SECTION "__TEXT,__text"
#define PROBE_MAP_SECTION "__DATA,xray_instr_map"

#endif
