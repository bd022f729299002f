#include "cli/cargo/wrapper.h"

#include "cli/core/memory.h"
#include "cli/core/message.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define WRAPPER_NAME "rustc-with-sleds"

/* Once cargo is given a target, it names it for all crates but build scripts, macros and what they
 * depend on. -Zallow-features= keeps the language stable under RUSTC_BOOTSTRAP, so that crates
 * which probe for nightly features build as they do untraced.
 *
 * Symbols stay, wherever stripping is asked for. Of rustc's -Cstrip the last counts. The linker's
 * flags become ones that leave symbols alone: -g for the driver, and -S behind -Wl.
 *
 * cargo builds again when rustc's version changes, but not when its wrapper does. So the answer to
 * -vV gains a line, whose number must rise with each change here to what rustc makes. */
static const char script[] =
	"#!/bin/sh\n"
	"# Written by luge cargo.\n"
	"for_target= own_flag= strips= has_link_args=\n"
	"for word; do\n"
	"\tcase $word in\n"
	"\t--target | --target=*) for_target=1 ;;\n"
	"\t-Zinstrument[-_]xray* | instrument[-_]xray*) own_flag=1 ;;\n"
	"\t*strip=symbols) strips=1 ;;\n"
	"\t*link[-_]arg=* | *link[-_]args=*) has_link_args=1 ;;\n"
	"\tesac\n"
	"done\n"
	"if [ \"$for_target\" ]; then\n"
	"\t[ \"$has_link_args\" ] && for word; do\n"
	"\t\tshift\n"
	"\t\tcase $word in *link[-_]arg=* | *link[-_]args=*)\n"
	"\t\t\tword=$(printf '%s\\n' \"$word\" | sed -E -e :again \\\n"
	"\t\t\t\t-e 's/([= ])(-s|--strip-all)( |$)/\\1-g\\3/' \\\n"
	"\t\t\t\t-e 's/,(-s|-x|--?strip-all|--?discard-all)([, ]|$)/,-S\\2/' -e 't again')\n"
	"\t\tesac\n"
	"\t\tset -- \"$@\" \"$word\"\n"
	"\tdone\n"
	"\t[ \"$strips\" ] && set -- \"$@\" -Cstrip=none\n"
	"\t[ \"$own_flag\" ] || set -- \"$@\" -Zinstrument-xray=always\n"
	"\tif [ \"$LUGE_RUST_IS_STABLE\" ]; then\n"
	"\t\texport RUSTC_BOOTSTRAP=1\n"
	"\t\tset -- \"$@\" -Zallow-features=\n"
	"\tfi\n"
	"elif [ \"$word\" = -vV ]; then\n"
	"\t${LUGE_RUSTC_WRAPPER:+\"$LUGE_RUSTC_WRAPPER\"} \"$@\" && echo 'luge-wrapper: 2'\n"
	"\texit\n"
	"fi\n"
	"exec ${LUGE_RUSTC_WRAPPER:+\"$LUGE_RUSTC_WRAPPER\"} \"$@\"\n";

static void make_folders(const char *folder)
{
	char *path = format_text("%s/", folder);

	for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		mkdir(path, 0777);
	}
	free(path);
}

static char *write_script(const char *folder)
{
	make_folders(folder);

	char *resolved = realpath(folder, NULL);

	if (!resolved)
		fail("cannot make %s: %s", folder, strerror(errno));

	char *path = format_text("%s/" WRAPPER_NAME, resolved);
	char *draft = format_text("%s.XXXXXX", path);
	const int fd = mkstemp(draft);

	/* Renamed into place, since another build may be running the one that is there. */
	if (fd < 0 || write(fd, script, sizeof script - 1) != sizeof script - 1 ||
	    fchmod(fd, 0755) || close(fd) || rename(draft, path))
		fail("cannot write %s: %s", path, strerror(errno));
	free(draft);
	free(resolved);
	return path;
}

void wrapper_install(const struct cargo_project *project, const char *folder)
{
	const char *inner = project->rustc_wrapper ? project->rustc_wrapper : "";
	const char *bootstrap = getenv("RUSTC_BOOTSTRAP");
	const bool is_stable = !project->is_nightly && !(bootstrap && !strcmp(bootstrap, "1"));
	char *path = write_script(folder);

	if (is_stable)
		remark("setting RUSTC_BOOTSTRAP=1 for rustc, since -Zinstrument-xray is not stable "
		       "yet");
	setenv("LUGE_RUST_IS_STABLE", is_stable ? "1" : "", 1);
	/* Under another `luge cargo` the wrapper is ours already, and would call itself. */
	if (!WORD_MATCHES(inner, "*/" WRAPPER_NAME))
		setenv("LUGE_RUSTC_WRAPPER", inner, 1);
	setenv("RUSTC_WRAPPER", path, 1);
	free(path);
}
