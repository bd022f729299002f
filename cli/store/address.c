#include "cli/store/address.h"

#include "cli/core/memory.h"
#include "cli/core/message.h"
#include "common/typography.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
#define FORM "clickhouse://[USER@]HOST[:PORT][/DATABASE]"

enum { LONGEST_URL = 512, LONGEST_PASSWORD = 4096, NATIVE_PORT = 9000, NATIVE_TLS_PORT = 9440 };

struct scheme {
	const char *name;
	enum store_kind kind;
	const char *protocol;
	unsigned long port;
	const char *default_name;
};

static const struct scheme schemes[] = {
	{ "clickhouse://", STORE_CLICKHOUSE, "http", 8123, "luge" },
	{ "clickhouse+https://", STORE_CLICKHOUSE, "https", 8443, "luge" },
	{ "pyroscope://", STORE_PYROSCOPE, "http", 4040, "" },
	{ "pyroscope+https://", STORE_PYROSCOPE, "https", 443, "" },
};

static const struct scheme *scheme_of(const char *url)
{
	for (size_t at = 0; at < sizeof schemes / sizeof *schemes; at++)
		if (!strncasecmp(url, schemes[at].name, strlen(schemes[at].name)))
			return &schemes[at];
	return NULL;
}

bool address_is_meant(const char *word)
{
	return scheme_of(luge_skip_spaces(word));
}

static char *password_in_file(const char *path)
{
	char text[LONGEST_PASSWORD + 1];
	FILE *file = fopen(path, "re");
	const size_t size = file ? fread(text, 1, sizeof text, file) : 0;

	/* The path is not shown, since a password may have been put in its place. */
	if (!file || ferror(file))
		fail("cannot read the file that LUGE_STORE_PASSWORD_FILE names: %s",
		     strerror(errno));
	fclose(file);
	if (size == sizeof text)
		fail("the file that LUGE_STORE_PASSWORD_FILE names has over %d bytes",
		     LONGEST_PASSWORD);
	text[size] = '\0';

	const char *line = text + (strncmp(text, "\xef\xbb\xbf", 3) ? 0 : 3);

	return format_text("%.*s", (int)strcspn(line, "\r\n"), line);
}

static void read_password(struct address *address)
{
	const char *text = getenv("LUGE_STORE_PASSWORD");
	const char *path = getenv("LUGE_STORE_PASSWORD_FILE");

	if (text && *text && path && *path)
		fail_usage("set either LUGE_STORE_PASSWORD or LUGE_STORE_PASSWORD_FILE, not both");
	if (path && *path)
		address->password = password_in_file(path);
	else if ((text && *text) || address->user)
		address->password = format_text("%s", text ? text : "");
	if (address->password && !address->user)
		address->user = format_text("default");
}

/* Returns what follows the user's name, if there is one. */
static const char *read_user(struct address *address, const char *flag, const char *text)
{
	const char *sign = strrchr(text, '@');
	const size_t size = sign ? (size_t)(sign - text) : 0;

	if (strchr(text, '?') || memchr(text, ':', size))
		fail_usage("%s takes no password and no parameters, since other users can see a "
			   "command line; set LUGE_STORE_PASSWORD or LUGE_STORE_PASSWORD_FILE",
			   flag);
	if (strspn(text, NAME_LETTERS ".@") < size)
		fail_usage("the user in %s may have only letters, digits and . _ - @", flag);
	if (size)
		address->user = format_text("%.*s", (int)size, text);
	return sign ? sign + 1 : text;
}

static size_t host_size(const char *text)
{
	if (*text != '[')
		return strspn(text, NAME_LETTERS ".");

	const size_t inside = strspn(text + 1, "0123456789abcdefABCDEF:.");

	return inside && text[inside + 1] == ']' ? inside + 2 : 0;
}

static unsigned long read_port(const struct scheme *scheme, const char *flag, const char **text)
{
	char *end;

	if (**text != ':')
		return scheme->port;

	const unsigned long port = strtoul(*text + 1, &end, 10);

	if (!luge_is_digit((*text)[1]) || !port || port > 65535 || (*end && *end != '/'))
		fail_usage("the port in %s must be a number from 1 to 65535", flag);
	if (scheme->kind == STORE_CLICKHOUSE && (port == NATIVE_PORT || port == NATIVE_TLS_PORT))
		remark("port %lu is usually ClickHouse's native one; luge needs that for HTTP, "
		       "which "
		       "is usually %lu",
		       port, scheme->port);
	*text = end;
	return port;
}

struct address address_read(const char *flag, const char *url)
{
	char text[LONGEST_URL + 1];

	url = luge_skip_spaces(url);

	const size_t size = luge_trimmed_size(url, strlen(url));
	const struct scheme *scheme = scheme_of(url);

	if (size > LONGEST_URL)
		fail_usage("the URL of %s has over %d bytes", flag, LONGEST_URL);
	if (!scheme)
		fail_usage("%s needs a URL such as " FORM "; for TLS, clickhouse+https://", flag);
	snprintf(text, sizeof text, "%.*s", (int)size, url);

	struct address address = { .kind = scheme->kind };
	const char *host = read_user(&address, flag, text + strlen(scheme->name));
	const int host_length = (int)host_size(host);
	const char *name = host + host_length;
	const unsigned long port = read_port(scheme, flag, &name);

	if (!host_length || (*name && *name != '/'))
		fail_usage("%s has no valid host; the form is " FORM, flag);
	name += *name == '/';

	const size_t name_size = strspn(name, NAME_LETTERS);

	if (name[name_size] && strcmp(name + name_size, "/") != 0)
		fail_usage("the %s in %s may have only letters, digits, _ and -",
			   scheme->kind == STORE_CLICKHOUSE ? "database" : "tenant", flag);
	address.name = name_size ? format_text("%.*s", (int)name_size, name)
				 : format_text("%s", scheme->default_name);
	/* What was pushed to Pyroscope is remembered under this name. */
	for (char *c = text + (host - text); c < host + host_length; c++)
		*c = (char)luge_lower(*c);
	address.origin = format_text("%s://%.*s:%lu", scheme->protocol, host_length, host, port);
	address.shown = format_text("%s%.*s:%lu%s%s", scheme->name, host_length, host, port,
				    *address.name ? "/" : "", address.name);
	read_password(&address);
	return address;
}

void address_free(struct address *address)
{
	free(address->shown);
	free(address->origin);
	free(address->name);
	free(address->user);
	free(address->password);
}
