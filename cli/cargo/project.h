/* What cargo knows of its toolchain and of the project, from its configuration and its flags. */
#ifndef LUGE_CLI_CARGO_PROJECT_H
#define LUGE_CLI_CARGO_PROJECT_H

#include "cli/core/words.h"

struct cargo_project {
	const char *cargo;
	const char *host; /* the triple */
	bool is_nightly;
	bool names_target;         /* its flags or configuration choose what to build for */
	const char *rustc_wrapper; /* the user's own, or NULL */
	const char *target_folder;
	const char *build_folder; /* for intermediate files, or NULL if that is the same */
	struct words arguments;   /* as given, but without --target-dir */
};

/* `arguments` follow the subcommand. Returns 0, or cargo's exit status once cargo has said why it
 * cannot read the project. */
int cargo_project_read(struct cargo_project *project, char **arguments);

#endif
