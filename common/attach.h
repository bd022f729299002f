/* How the command enters the runtime of a running process on Linux. A command and a runtime of
 * different releases may meet, so none of this ever changes. */
#ifndef LUGE_COMMON_ATTACH_H
#define LUGE_COMMON_ATTACH_H

/* The types of the ELF notes named "luge". Each holds the distance from its content to a function.
 */
#define LUGE_NOTE_RUNTIME 1
#define LUGE_NOTE_ATTACH 2 /* void (int channel), which takes over the descriptor */

/* A runtime that is loaded by a thread of this name ignores the environment. */
#define LUGE_ATTACHING_THREAD "luge attach"

#endif
