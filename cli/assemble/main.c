/* The `as` that gcc finds in the folder that `luge cc` names with -B. It adds sleds to gcc's own
 * assembly, passes any other on as it is, and becomes the real assembler. */
#include "cli/assemble/rewrite.h"
#include "cli/assemble/settings.h"
#include "cli/core/memory.h"
#include "cli/core/message.h"
#include "cli/core/program.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct threshold read_threshold(const struct words *command)
{
	struct threshold threshold = { 1, words_contain(command, IGNORE_LOOPS_ARGUMENT) };

	for (char **word = command->items; *word; word++)
		if (!strncmp(*word, THRESHOLD_ARGUMENT, strlen(THRESHOLD_ARGUMENT)))
			threshold.instructions =
				strtoul(*word + strlen(THRESHOLD_ARGUMENT), NULL, 10);
	return threshold;
}

/* gcc ends the command with "-o OBJECT", and then the source unless that comes through a pipe. */
static const char *source_path(const struct words *command)
{
	const char *last = command->items[command->count - 1];

	return *last == '-' || !strcmp(command->items[command->count - 2], "-o") ? NULL : last;
}

/* A file without a name, which so needs no removing. */
static FILE *open_scratch(void)
{
	const char *folder = getenv("TMPDIR");
	char path[4096];

	snprintf(path, sizeof path, "%s/luge-as.XXXXXX", folder && *folder ? folder : "/tmp");

	const int fd = mkstemp(path);
	FILE *file = fd < 0 || unlink(path) ? tmpfile() : fdopen(fd, "w+");

	if (!file)
		fail("cannot make a temporary file: %s", strerror(errno));
	return file;
}

static void make_standard_input(FILE *scratch)
{
	if (fflush(scratch) || ferror(scratch) || dup2(fileno(scratch), STDIN_FILENO) < 0 ||
	    fclose(scratch) || lseek(STDIN_FILENO, 0, SEEK_SET))
		fail("cannot write a temporary file: %s", strerror(errno));
}

static void add_sleds(struct words *command)
{
	const char *path = source_path(command);
	const int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : STDIN_FILENO;
	size_t size;

	/* The assembler will say what is wrong. */
	if (fd < 0)
		return;

	char *text = program_read_to_end(fd, &size);
	const bool can_be_read_again = path && lseek(fd, 0, SEEK_SET) == 0;
	char *lines = format_text("%s", text);
	const struct listing listing = listing_read(lines);

	if (listing.has_patterns || !can_be_read_again) {
		FILE *scratch = open_scratch();

		if (listing.has_patterns)
			rewrite_with_sleds(scratch, &listing, read_threshold(command));
		else
			fwrite(text, 1, size, scratch);
		make_standard_input(scratch);
		if (path)
			command->items[--command->count] = NULL;
	}
	free(listing.lines);
	free(lines);
	free(text);
}

int main(int argc, char **argv)
{
	const char *assembler = getenv(REAL_ASSEMBLER_VARIABLE);
	struct words command = { 0 };

	if (!assembler)
		fail("this assembler is only for the gcc that 'luge cc' runs");
	words_add(&command, format_text("%s", assembler));
	words_add_list(&command, argv + (argc > 0));
	/* Were the real assembler this one again, it would say so and not go round for ever. */
	unsetenv(REAL_ASSEMBLER_VARIABLE);
	if (words_contain(&command, "-o"))
		add_sleds(&command);
	program_become(command.items);
}
