/* Where luge's own files are: in the build folder, or in an installation, moved or not.
 * Each locate_ function gives an absolute path that lasts, or ends the command with a message. */
#ifndef LUGE_CLI_CORE_LOCATE_H
#define LUGE_CLI_CORE_LOCATE_H

/* This command's own file, with links resolved. */
const char *locate_command(void);

/* `file_name` is "libluge.a" or LUGE_SHARED_LIBRARY. */
const char *locate_library(const char *file_name);

/* Loads a part of the command, and gives its symbol of that name; or NULL, and dlerror() says why.
 */
const void *load_module(const char *file_name, const char *symbol);

/* The folder that holds LUGE_PRELOAD_LIBRARY. */
const char *locate_preload_folder(void);

/* The folder that holds the `as` that adds sleds to gcc's code. */
const char *locate_assembler_folder(void);

/* The folder that holds <luge.h>. */
const char *locate_headers(void);

/* For locate.c, from the file for each OS: some path to this command, or NULL. */
const char *own_path(void);

#endif
