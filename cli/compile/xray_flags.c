#include "cli/compile/xray_flags.h"

#include "cli/core/memory.h"
#include "cli/core/message.h"
#include "cli/core/program.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define THRESHOLD_FLAG "-fxray-instruction-threshold="

/* Ends a response file that names itself. */
enum { DEEPEST_RESPONSE_FILE = 16 };

/* As gcc does: at white space outside quotes of either kind, with backslash escapes. In place. */
static void split_response(char *at, struct words *words)
{
	while (*(at += strspn(at, " \t\n\v\f\r"))) {
		char *out = at;
		char quote = 0;

		words_add(words, out);
		for (; *at && (quote || !isspace((unsigned char)*at)); at++) {
			if (*at == '\\' && at[1])
				*out++ = *++at;
			else if (quote ? *at == quote : *at == '"' || *at == '\'')
				quote = (char)(quote ? 0 : *at);
			else
				*out++ = *at;
		}
		at += *at != '\0';
		*out = '\0';
	}
}

/* Only a regular file can be read again by gcc. */
static char *read_response(const char *path)
{
	struct stat status;
	const int fd = stat(path, &status) || !S_ISREG(status.st_mode) ? -1 : open(path, O_RDONLY);
	size_t size;

	if (fd < 0)
		return NULL;

	char *text = program_read_to_end(fd, &size);

	close(fd);
	return text;
}

static unsigned long read_threshold(const char *flag)
{
	const char *digits = flag + strlen(THRESHOLD_FLAG);

	if (!*digits || digits[strspn(digits, "0123456789")])
		fail("'%s' needs a number of instructions", flag);
	return strtoul(digits, NULL, 10);
}

/* Returns whether it is one. The last few concern LLVM's runtime, which is never linked. */
static bool take_flag(struct xray_flags *flags, const char *word)
{
	const bool is_on = strncmp(word, "-fno", strlen("-fno")) != 0;

	if (WORD_MATCHES(word, "-fxray-instrument", "-fno-xray-instrument"))
		flags->wants_sleds = is_on;
	else if (WORD_MATCHES(word, "-fxray-ignore-loops", "-fno-xray-ignore-loops"))
		flags->ignores_loops = is_on;
	else if (WORD_MATCHES(word, THRESHOLD_FLAG "*"))
		flags->threshold = read_threshold(word);
	else
		return WORD_MATCHES(word, "-f*xray-link-deps", "-f*xray-shared",
				    "-f*xray-function-index", "-fxray-modes=*");
	return true;
}

/* Returns whether there were any. */
/* NOLINTNEXTLINE(misc-no-recursion): DEEPEST_RESPONSE_FILE bounds it */
static bool take_all(struct xray_flags *flags, char *const *arguments, struct words *rest,
		     int depth)
{
	bool has_any = false;

	for (; arguments && *arguments; arguments++) {
		const char *word = *arguments;
		char *text = *word == '@' && depth < DEEPEST_RESPONSE_FILE ? read_response(word + 1)
									   : NULL;
		struct words inner = { 0 };
		struct words others = { 0 };

		if (text)
			split_response(text, &inner);
		if (take_flag(flags, word) || take_all(flags, inner.items, &others, depth + 1)) {
			has_any = true;
			for (size_t i = 0; i < others.count; i++)
				words_add(rest, format_text("%s", others.items[i]));
		} else {
			words_add(rest, word);
		}
		free(others.items);
		free(inner.items);
		free(text);
	}
	return has_any;
}

struct xray_flags xray_flags_take(char *const *arguments, struct words *rest)
{
	struct xray_flags flags = { .wants_sleds = true, .threshold = 1 };

	take_all(&flags, arguments, rest, 0);
	return flags;
}
