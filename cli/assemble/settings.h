/* What `luge cc` tells the assembler wrapper. */
#ifndef LUGE_CLI_ASSEMBLE_SETTINGS_H
#define LUGE_CLI_ASSEMBLE_SETTINGS_H

/* The environment variable that names the assembler which gcc would have run. */
#define REAL_ASSEMBLER_VARIABLE "LUGE_REAL_ASSEMBLER"

/* These change the object, so they are arguments, which ccache hashes and LTO carries to the link.
 * To the real assembler they define local symbols that nothing uses. */
#define THRESHOLD_ARGUMENT "--defsym=.Lluge_threshold="
#define IGNORE_LOOPS_ARGUMENT "--defsym=.Lluge_ignore_loops=1"

#endif
