/* Where luge's own files are: in the build folder, or in an installation, moved or not.
 * Each gives an absolute path that lasts, or ends the command with a message. */
#ifndef LUGE_CLI_CORE_LOCATE_H
#define LUGE_CLI_CORE_LOCATE_H

/* This command's own file, with links resolved. */
const char *locate_command(void);

/* `file_name` is "libluge.a" or LUGE_SHARED_LIBRARY. */
const char *locate_library(const char *file_name);

/* A part of the command that it loads when needed. */
const char *locate_module(const char *file_name);

/* The folder that holds LUGE_PRELOAD_LIBRARY. */
const char *locate_preload_folder(void);

/* The folder that holds the `as` that adds sleds to gcc's code. */
const char *locate_assembler_folder(void);

/* The folder that holds <luge.h>. */
const char *locate_headers(void);

/* For locate.c, from the file for each OS: some path to this command, or NULL. */
const char *own_path(void);

#endif
