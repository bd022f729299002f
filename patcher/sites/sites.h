/* A site is the place of one sled in a loaded image. A provider knows one source of sleds, and
 * lists an image's sites. Nothing above this folder knows where they came from. */
#ifndef LUGE_PATCHER_SITES_SITES_H
#define LUGE_PATCHER_SITES_SITES_H

#include "patcher/image/image_file.h"
#include "patcher/sled.h"

struct luge_site {
	uint64_t address;
	uint64_t function; /* the address of the function that it belongs to */
	uint8_t kind;      /* enum luge_sled_kind; a function with any other is never patched */
};

/* The sites of one image, good while it stays loaded. Those of a function stand together, its
 * entry first. */
struct luge_sites {
	const struct luge_site_provider *provider;
	const void *table; /* the provider's own */
	size_t count;
	struct luge_range stubs; /* where they all lie, if that is not in the image's own code */
};

enum { LUGE_SITES_PROBLEM_SIZE = 128 };

struct luge_site_provider {
	/* Sets `table` and `count`, or returns false if the image has no sleds of this source.
	 * `binary` is the image's file, or NULL if that is gone. */
	bool (*find)(const struct luge_image *image, const struct luge_binary *binary,
		     struct luge_sites *sites);
	/* Decodes `count` sites, from the `first`. Returns false if any cannot be understood, with
	 * the reason in `problem` unless that is NULL. */
	bool (*read)(const struct luge_sites *sites, size_t first, size_t count,
		     struct luge_site *decoded, char problem[LUGE_SITES_PROBLEM_SIZE]);
};

/* For sites that have been read once without a problem. */
static inline struct luge_site luge_site_at(const struct luge_sites *sites, size_t index)
{
	struct luge_site site;

	sites->provider->read(sites, index, 1, &site, NULL);
	return site;
}

#endif
