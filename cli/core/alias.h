/* A dynamic linker takes lists of paths, with no way to quote a separator. An alias is a link to a
 * folder, by a path that such a list can hold and that no other user can redirect. It is never
 * removed, since programs may outlive the command. */
#ifndef LUGE_CLI_CORE_ALIAS_H
#define LUGE_CLI_CORE_ALIAS_H

enum alias_life {
	ALIAS_UNTIL_REBOOT,
	ALIAS_LASTING, /* for a path that is written into a file */
};

/* `folder` itself if it has none of the characters in `barred`, or else an alias without them.
 * Allocated, or NULL if there is no safe place for one. */
char *alias_without(const char *folder, const char *barred, enum alias_life life);

#endif
