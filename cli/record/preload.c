#include "cli/record/preload.h"

#include "cli/core/alias.h"
#include "cli/core/locate.h"
#include "cli/core/memory.h"
#include "cli/core/message.h"

#include <stdlib.h>
#include <string.h>

/* The user's own libraries stay first: a sanitizer's has to be. */
static void append(const char *variable, const char *library)
{
	const char *others = getenv(variable);

	if (others && strstr(others, library))
		return;

	char *list = format_text("%s%s%s", others ? others : "", others ? ":" : "", library);

	setenv(variable, list, 1);
	free(list);
}

bool preload_runtime(void)
{
	const bool on_darwin = !strcmp(LUGE_HOST_OS, "darwin");
	const char *folder = locate_preload_folder();
	/* glibc also splits the list at spaces, and expands $LIB and the like. */
	char *alias = alias_without(folder, on_darwin ? ":" : ": $", ALIAS_UNTIL_REBOOT);

	if (!alias) {
		remark("cannot preload from %s, as its path has a space, a colon or a $ and there "
		       "is no safe folder for a link to it: name one in XDG_CACHE_HOME. Only "
		       "programs linked with the runtime are traced",
		       folder);
		return false;
	}

	char *library = format_text("%s/" LUGE_PRELOAD_LIBRARY, alias);

	append(on_darwin ? "DYLD_INSERT_LIBRARIES" : "LD_PRELOAD", library);
	free(library);
	free(alias);
	return true;
}
