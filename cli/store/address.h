/* Where a store is, and who asks it. */
#ifndef LUGE_CLI_STORE_ADDRESS_H
#define LUGE_CLI_STORE_ADDRESS_H

#include <stdbool.h>

enum store_kind { STORE_CLICKHOUSE, STORE_PYROSCOPE };

struct address {
	enum store_kind kind;
	char *shown;  /* the URL for messages, with its defaults filled in */
	char *origin; /* such as "https://host:8443" */
	/* ClickHouse's database, or Pyroscope's tenant, which may be empty. It has only letters,
	 * digits, '_' and '-'. */
	char *name;
	char *user;     /* NULL if neither a user nor a password was given */
	char *password; /* likewise */
};

/* Takes the password from the environment. Ends the program if the URL, the value of `flag`, is
 * wrong. No message repeats the URL, which may hold a password after all. */
struct address address_read(const char *flag, const char *url);

void address_free(struct address *address);

/* Whether a word that should name a file is rather a store's URL. */
bool address_is_meant(const char *word);

#endif
