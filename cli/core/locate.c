#include "cli/core/locate.h"

#include "cli/core/memory.h"
#include "cli/core/message.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *locate_command(void)
{
	static char *path;

	if (!path) {
		const char *unresolved = own_path();

		path = unresolved ? realpath(unresolved, NULL) : NULL;
	}
	if (!path)
		fail("cannot tell where the luge command is: %s", strerror(errno));
	return path;
}

/* `base`/`folder`, resolved, if it holds `file_name`. An absolute `folder` needs no base. */
static char *folder_holding(const char *base, const char *folder, const char *file_name)
{
	char *path = format_text("%s/%s/%s", *folder == '/' ? "" : base, folder, file_name);
	char *found = NULL;

	if (!access(path, F_OK)) {
		*strrchr(path, '/') = '\0';
		found = realpath(path, NULL);
	}
	free(path);
	return found;
}

/* The folder above the command's, by as many steps as `folder` has parts. */
static char *folder_above(const char *folder)
{
	char *path = format_text("%s", locate_command());
	int steps = 2;

	for (; *folder; folder++)
		steps += *folder == '/';
	for (char *slash; steps-- && (slash = strrchr(path, '/'));)
		*slash = '\0';
	return path;
}

/* `built` is the file's folder in a build, and `installed` its folder under the prefix. */
static char *locate_folder(const char *built, const char *installed, const char *file_name)
{
	char *build = folder_above("cli");
	char *prefix = folder_above(LUGE_BIN_FOLDER);
	char *found = folder_holding(build, built, file_name);

	if (!found)
		found = folder_holding(prefix, installed, file_name);
	if (!found)
		found = folder_holding(LUGE_PREFIX, installed, file_name);
	if (!found)
		fail("cannot find %s, which belongs in %s/%s; install luge again", file_name,
		     *installed == '/' ? "" : prefix, installed + (*installed == '/'));
	free(build);
	free(prefix);
	return found;
}

static const char *locate_file(const char *built, const char *installed, const char *file_name)
{
	char *folder = locate_folder(built, installed, file_name);
	const char *path = format_text("%s/%s", folder, file_name);

	free(folder);
	return path;
}

const char *locate_library(const char *file_name)
{
	return locate_file("runtime", LUGE_LIB_FOLDER, file_name);
}

const void *load_module(const char *file_name, const char *symbol)
{
	void *library = dlopen(locate_file("cli", LUGE_LIB_FOLDER "/luge", file_name), RTLD_NOW);

	return library ? dlsym(library, symbol) : NULL;
}

const char *locate_preload_folder(void)
{
	return locate_folder("cli/preload", LUGE_LIB_FOLDER "/luge", LUGE_PRELOAD_LIBRARY);
}

const char *locate_assembler_folder(void)
{
	return locate_folder("cli/assemble", LUGE_LIB_FOLDER "/luge/gcc", "as");
}

const char *locate_headers(void)
{
	return locate_folder("include", LUGE_INCLUDE_FOLDER, "luge.h");
}
