/* The commands, each defined in the file of its name. */
#ifndef LUGE_CLI_COMMANDS_COMMANDS_H
#define LUGE_CLI_COMMANDS_COMMANDS_H

#include "cli/core/args.h"

extern const struct command cc_command;
extern const struct command cxx_command;
extern const struct command diff_command;
extern const struct command dump_command;
extern const struct command export_command;
extern const struct command list_command;
extern const struct command doctor_command;
extern const struct command cargo_command;
extern const struct command record_command;
extern const struct command push_command;
extern const struct command report_command;
extern const struct command slowest_command;
extern const struct command snap_command;
extern const struct command view_command;

#endif
